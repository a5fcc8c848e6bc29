/* The switch for AArch64. Include context.h instead. */
#ifndef WEFT_AARCH64_H
#define WEFT_AARCH64_H

#include <stdint.h>

struct wf_modes {
    uint64_t fpcr;
};

/* aarch64.S knows this layout. */
struct wf_context {
    void *sp, *pc, *fp;
    uint64_t x19_to_x28[10];
    uint64_t d8_to_d15[8];
};

static inline void wf_modes_get(struct wf_modes *modes)
{
    __asm__ volatile("mrs %0, fpcr" : "=r"(modes->fpcr));
}

static inline void wf_modes_set(const struct wf_modes *modes)
{
    struct wf_modes now;
    wf_modes_get(&now);
    if (now.fpcr != modes->fpcr) /* a write can drain the pipeline */
        __asm__ volatile("msr fpcr, %0" : : "r"(modes->fpcr));
}

void wf_context_jump(struct wf_context *from, struct wf_context *to);

#endif
