/* wf_unwind_from(registers, visit, arg) calls _Unwind_Backtrace(visit, arg) from a
 * frame whose unwind directives say that its caller is the one in `registers`: a
 * stack pointer, a program counter and a frame pointer. The compiler's unwinder
 * so walks a suspended stack, and nothing runs on that stack. The stack pointer is
 * given as the frame's address, since libunwind ignores any other rule for it.
 */
#if defined(__x86_64__) && defined(__LP64__)

        .text
        .globl  wf_unwind_from
        .hidden wf_unwind_from
        .type   wf_unwind_from, @function
wf_unwind_from:
        .cfi_startproc
        .irp    kept, rbx, r12, r13
        push    %\kept
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset \kept, 0
        .endr
        mov     0(%rdi), %rbx
        mov     8(%rdi), %r12
        mov     16(%rdi), %r13
        mov     %rsi, %rdi
        mov     %rdx, %rsi
        .cfi_remember_state
        .cfi_def_cfa rbx, 0
        .cfi_register rip, r12
        .cfi_register rbp, r13
        .irp    kept, rbx, r12, r13
        .cfi_same_value \kept
        .endr
        call    _Unwind_Backtrace@PLT
        .cfi_restore_state
        .irp    kept, r13, r12, rbx
        pop     %\kept
        .cfi_adjust_cfa_offset -8
        .cfi_restore \kept
        .endr
        ret
        .cfi_endproc
        .size   wf_unwind_from, . - wf_unwind_from

#elif defined(__aarch64__) && defined(__LP64__)

        .text
        .globl  wf_unwind_from
        .hidden wf_unwind_from
        .type   wf_unwind_from, %function
        .p2align 2
wf_unwind_from:
        .cfi_startproc
        hint    34                      /* bti c */
        stp     x19, x30, [sp, #-32]!
        .cfi_adjust_cfa_offset 32
        .cfi_rel_offset x19, 0
        .cfi_rel_offset x30, 8
        str     x20, [sp, #16]
        .cfi_rel_offset x20, 16
        ldr     x19, [x0]
        mov     x20, x0
        mov     x0, x1
        mov     x1, x2
        .cfi_remember_state
        .cfi_def_cfa x19, 0
        .cfi_escape 0x10, 30, 2, 0x84, 8        /* x30 is at x20 + 8 */
        .cfi_escape 0x10, 29, 2, 0x84, 16       /* x29 is at x20 + 16 */
        .cfi_same_value x19
        .cfi_same_value x20
        bl      _Unwind_Backtrace
        .cfi_restore_state
        ldr     x20, [sp, #16]
        ldp     x19, x30, [sp], #32
        .cfi_adjust_cfa_offset -32
        .cfi_restore x19
        .cfi_restore x20
        .cfi_restore x30
        ret
        .cfi_endproc
        .size   wf_unwind_from, . - wf_unwind_from

#ifdef __ARM_FEATURE_BTI_DEFAULT        /* as in aarch64.S */
        .section .note.gnu.property, "a"
        .p2align 3
        .long   4, 16, 5
        .asciz  "GNU"
        .long   0xc0000000, 4, 1, 0
#endif

#endif

        .section .note.GNU-stack, "", %progbits
