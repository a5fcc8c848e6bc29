/* Where a new context begins on x86-64; the switch itself is in x86_64.h.
 *
 * The switch supports neither shadow stacks nor branch tracking. This file has
 * no .note.gnu.property, so the linker drops both claims from what includes it.
 */
        .text

/* wf_context_make(context, stack, size, entry, arg) */
        .globl  wf_context_make
        .hidden wf_context_make
        .type   wf_context_make, @function
wf_context_make:
        .cfi_startproc
        add     %rdx, %rsi
        and     $-16, %rsi
        sub     $16, %rsi
        mov     %rcx, 0(%rsi)
        mov     %r8, 8(%rsi)
        lea     .Lbegin(%rip), %rax
        mov     %rsi, 0(%rdi)
        mov     %rax, 8(%rdi)
        movq    $0, 16(%rdi)            /* ends the chain of frame pointers */
        ret
        .cfi_endproc
        .size   wf_context_make, . - wf_context_make

        .type   wf_context_entry, @function
wf_context_entry:
        .cfi_startproc
        .cfi_undefined rip              /* ends a backtrace */
        nop                             /* an unwinder looks just before a return address */
.Lbegin:
        mov     8(%rsp), %rdi
        call    *0(%rsp)
        ud2
        .cfi_endproc
        .size   wf_context_entry, . - wf_context_entry

        .section .note.GNU-stack, "", @progbits
