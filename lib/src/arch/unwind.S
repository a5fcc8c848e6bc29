/* wf_unwind_from(registers, visit, arg) calls _Unwind_Backtrace(visit, arg) from a
 * frame whose unwind directives say that its caller is the one in `registers`: a
 * stack pointer, a program counter and a frame pointer. The compiler's unwinder
 * so walks a suspended stack, and nothing runs on that stack.
 */
#if defined(__x86_64__) && defined(__LP64__)

        .text
        .globl  wf_unwind_from
        .hidden wf_unwind_from
        .type   wf_unwind_from, @function
wf_unwind_from:
        .cfi_startproc
        push    %rbx
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset rbx, 0
        mov     %rdi, %rbx
        mov     %rsi, %rdi
        mov     %rdx, %rsi
        .cfi_remember_state
        .cfi_def_cfa rbx, 0
        .cfi_undefined rbx
        .cfi_offset rsp, 0
        .cfi_offset rip, 8
        .cfi_offset rbp, 16
        call    _Unwind_Backtrace@PLT
        .cfi_restore_state
        pop     %rbx
        .cfi_adjust_cfa_offset -8
        .cfi_restore rbx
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
        stp     x19, x30, [sp, #-16]!
        .cfi_adjust_cfa_offset 16
        .cfi_rel_offset x19, 0
        .cfi_rel_offset x30, 8
        mov     x19, x0
        mov     x0, x1
        mov     x1, x2
        .cfi_remember_state
        .cfi_def_cfa x19, 0
        .cfi_undefined x19
        .cfi_offset sp, 0
        .cfi_offset x30, 8
        .cfi_offset x29, 16
        bl      _Unwind_Backtrace
        .cfi_restore_state
        ldp     x19, x30, [sp], #16
        .cfi_adjust_cfa_offset -16
        .cfi_restore x19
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
