/* The switch for AArch64. struct wf_context is in aarch64.h. */
#define LANDING_PAD hint 34             /* bti c */

        .text

/* wf_context_switch(from, to) */
        .globl  wf_context_switch
        .hidden wf_context_switch
        .type   wf_context_switch, %function
        .p2align 4
wf_context_switch:
        .cfi_startproc
        LANDING_PAD
        mov     x2, sp
        mrs     x3, fpcr
        stp     x2, x30, [x0, #0]
        stp     x29, x3, [x0, #16]
        stp     x19, x20, [x0, #32]
        stp     x21, x22, [x0, #48]
        stp     x23, x24, [x0, #64]
        stp     x25, x26, [x0, #80]
        stp     x27, x28, [x0, #96]
        stp     d8, d9, [x0, #112]
        stp     d10, d11, [x0, #128]
        stp     d12, d13, [x0, #144]
        stp     d14, d15, [x0, #160]

        ldp     x2, x30, [x1, #0]
        ldp     x29, x4, [x1, #16]
        ldp     x19, x20, [x1, #32]
        ldp     x21, x22, [x1, #48]
        ldp     x23, x24, [x1, #64]
        ldp     x25, x26, [x1, #80]
        ldp     x27, x28, [x1, #96]
        ldp     d8, d9, [x1, #112]
        ldp     d10, d11, [x1, #128]
        ldp     d12, d13, [x1, #144]
        ldp     d14, d15, [x1, #160]
        mov     sp, x2
        cmp     x3, x4
        b.eq    1f
        msr     fpcr, x4
1:      ret
        .cfi_endproc
        .size   wf_context_switch, . - wf_context_switch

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
        mrs     x5, fpcr
        stp     x1, x2, [x0, #0]
        stp     xzr, x5, [x0, #16]      /* ends the chain of frame pointers */
        stp     x3, x4, [x0, #32]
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
