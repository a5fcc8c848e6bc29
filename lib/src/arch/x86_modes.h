/* The floating-point modes of x86-64. Include context.h instead. */
#ifndef WEFT_X86_MODES_H
#define WEFT_X86_MODES_H

#include <stdint.h>

struct wf_modes {
    uint32_t sse;
    uint16_t x87;
};

static inline void wf_modes_get(struct wf_modes *modes)
{
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(modes->sse), "=m"(modes->x87));
}

/* Reading MXCSR or the x87's flags costs ten times as much as writing MXCSR or reading the
 * x87's modes. So the x87's flags stay with the thread, and are cleared where they could trap. */
static inline void wf_modes_set(const struct wf_modes *modes)
{
    enum { TRAP_MASKS = 0x3f };
    uint16_t now;
    __asm__ volatile("ldmxcsr %1\n\tfnstcw %0" : "=m"(now) : "m"(modes->sse));
    if (__builtin_expect((modes->x87 | TRAP_MASKS) == now && modes->x87 == now, 1))
        return;
    if ((now & modes->x87 & TRAP_MASKS) != TRAP_MASKS)
        __asm__ volatile("fnclex");
    __asm__ volatile("fldcw %0" : : "m"(modes->x87));
}

#endif
