/* The switch for AArch64. struct wf_context is in aarch64.h. */
#define LANDING_PAD hint 34             /* bti c */

        .text

/* Tells an unwinder that the caller's DWARF registers lie from x1 + offset on. */
        .macro  cfi_in_target offset, register, more:vararg
        .cfi_escape 0x10, \register, 3, 0x71, (\offset) & 0x7f | 0x80, (\offset) >> 7
        .ifnb   \more
        cfi_in_target (\offset+8), \more
        .endif
        .endm

/* wf_context_jump(from, to) */
        .globl  wf_context_jump
        .hidden wf_context_jump
        .type   wf_context_jump, %function
        .p2align 4
wf_context_jump:
        .cfi_startproc
        LANDING_PAD
        mov     x2, sp
        stp     x2, x30, [x0, #0]
        stp     x29, x19, [x0, #16]
        stp     x20, x21, [x0, #32]
        stp     x22, x23, [x0, #48]
        stp     x24, x25, [x0, #64]
        stp     x26, x27, [x0, #80]
        str     x28, [x0, #96]
        stp     d8, d9, [x0, #104]
        stp     d10, d11, [x0, #120]
        stp     d12, d13, [x0, #136]
        stp     d14, d15, [x0, #152]

        ldp     x2, x30, [x1, #0]
        .cfi_def_cfa x2, 0              /* from here on, `to` is the caller */
        cfi_in_target 16, 29, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
        cfi_in_target 104, 72, 73, 74, 75, 76, 77, 78, 79
        ldp     x29, x19, [x1, #16]
        ldp     x20, x21, [x1, #32]
        ldp     x22, x23, [x1, #48]
        ldp     x24, x25, [x1, #64]
        ldp     x26, x27, [x1, #80]
        ldr     x28, [x1, #96]
        ldp     d8, d9, [x1, #104]
        ldp     d10, d11, [x1, #120]
        ldp     d12, d13, [x1, #136]
        ldp     d14, d15, [x1, #152]
        mov     sp, x2
        ret
        .cfi_endproc
        .size   wf_context_jump, . - wf_context_jump

/* wf_context_make(context, stack, size, entry, arg) */
        .globl  wf_context_make
        .hidden wf_context_make
        .type   wf_context_make, %function
wf_context_make:
        .cfi_startproc
        LANDING_PAD
        add     x1, x1, x2
        and     x1, x1, #-16
        adr     x2, .Lbegin
        stp     x1, x2, [x0, #0]
        stp     xzr, x3, [x0, #16]      /* ends the chain of frame pointers */
        str     x4, [x0, #32]
        ret
        .cfi_endproc
        .size   wf_context_make, . - wf_context_make

        .type   wf_context_entry, %function
wf_context_entry:
        .cfi_startproc
        .cfi_undefined x30              /* ends a backtrace */
        nop                             /* an unwinder looks just before a return address */
.Lbegin:
        mov     x0, x20
        blr     x19
        brk     #0
        .cfi_endproc
        .size   wf_context_entry, . - wf_context_entry

        .section .note.GNU-stack, "", %progbits

/* Claims branch target identification, and neither return address signing nor a
 * guarded control stack. */
#ifdef __ARM_FEATURE_BTI_DEFAULT
        .section .note.gnu.property, "a"
        .p2align 3
        .long   4, 16, 5                /* name size, data size, NT_GNU_PROPERTY_TYPE_0 */
        .asciz  "GNU"
        .long   0xc0000000, 4, 1, 0     /* AARCH64_FEATURE_1_AND, size, BTI, padding */
#endif
