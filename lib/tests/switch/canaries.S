/* void call_with_canaries(weft_fn *fn, void *arg, uint64_t registers[])
 *
 * Loads every register that a call must preserve from `registers`, calls fn(arg),
 * and stores them back. x86-64 has 6 and AArch64 has 19.
 */
        .text
        .globl  call_with_canaries
        .type   call_with_canaries, %function
call_with_canaries:

#if defined(__x86_64__)
        .irp    r, rbx, rbp, r12, r13, r14, r15, rdx
        push    %\r
        .endr
        mov     %rdi, %rax
        mov     %rsi, %rdi
        .irp    r, rbx, rbp, r12, r13, r14, r15
        mov     (%rdx), %\r
        add     $8, %rdx
        .endr
        call    *%rax
        pop     %rdx
        .irp    r, rbx, rbp, r12, r13, r14, r15
        mov     %\r, (%rdx)
        add     $8, %rdx
        .endr
        .irp    r, r15, r14, r13, r12, rbp, rbx
        pop     %\r
        .endr
        ret

#elif defined(__aarch64__)
#define KEPT x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, d8, d9, d10, d11, d12, d13, d14, d15
        .irp    r, KEPT, x30, x2
        str     \r, [sp, #-16]!
        .endr
        mov     x3, x0
        mov     x0, x1
        .irp    r, KEPT
        ldr     \r, [x2], #8
        .endr
        blr     x3
        ldr     x2, [sp]
        .irp    r, KEPT
        str     \r, [x2], #8
        .endr
        add     x3, sp, #21 * 16
        mov     x4, x3
        .irp    r, KEPT, x30
        ldr     \r, [x3, #-16]!
        .endr
        mov     sp, x4
        ret
#endif

        .size   call_with_canaries, . - call_with_canaries
        .section .note.GNU-stack, "", %progbits
