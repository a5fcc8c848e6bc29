/* The switch for x86-64 (System V). Include context.h instead. */
#ifndef WEFT_X86_64_H
#define WEFT_X86_64_H

#include "x86_modes.h"

struct wf_context {
    void *sp, *pc, *fp;
};

#ifdef __AVX512F__
#define WF_AVX512_REGISTERS                                                                        \
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",      \
        "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5",  \
        "k6", "k7",
#else
#define WF_AVX512_REGISTERS
#endif
#ifdef __APX_F__
#define WF_APX_REGISTERS                                                                           \
    "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28",     \
        "r29", "r30", "r31",
#else
#define WF_APX_REGISTERS
#endif

#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define WF_CFI(directives) directives
#else
#define WF_CFI(directives)
#endif

/* Once the stack pointer is `to`'s, the compiler's unwind data no longer holds. These
 * directives say instead that `to` is the caller: its rip and rbp are at rsi + 8 and + 16. */
#define WF_CFI_CALLED_BY_TARGET                                                                    \
    WF_CFI(".cfi_remember_state\n\t"                                                               \
           ".cfi_def_cfa %%rsp, 0\n\t"                                                             \
           ".cfi_escape 0x10, 16, 2, 0x74, 8\n\t"                                                  \
           ".cfi_escape 0x10, 6, 2, 0x74, 16\n\t"                                                  \
           ".irp kept, 3, 12, 13, 14, 15\n\t"                                                      \
           ".cfi_same_value \\kept\n\t"                                                            \
           ".endr\n\t")

/* Inline, so that the compiler saves only the registers that are live, and a
 * jump, so that the processor's return predictor stays in step. */
static inline __attribute__((always_inline)) void wf_context_jump(struct wf_context *from,
                                                                  struct wf_context *to)
{
    /* clang-format off */
    __asm__ volatile("lea 1f(%%rip), %%rax\n\t"
                     "mov %%rsp, 0(%0)\n\t"
                     "mov %%rax, 8(%0)\n\t"
                     "mov %%rbp, 16(%0)\n\t"
                     "mov 0(%1), %%rsp\n\t"
                     WF_CFI_CALLED_BY_TARGET
                     "mov 16(%1), %%rbp\n\t"
                     "jmp *8(%1)\n\t"
                     WF_CFI(".cfi_restore_state\n\t")
                     "int3\n" /* never reached: an unwinder looks just before a return address */
                     "1:"
                     : "+D"(from), "+S"(to)
                     :
                     : WF_AVX512_REGISTERS WF_APX_REGISTERS "rax", "rbx", "rcx", "rdx", "r8", "r9",
                       "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2", "xmm3",
                       "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                       "xmm13", "xmm14", "xmm15", "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)",
                       "st(6)", "st(7)", "memory", "cc");
    /* clang-format on */
}

#endif
