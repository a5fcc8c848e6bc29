/* The bare context switch. Each back end defines:
 *
 *   struct wf_context          a suspended stack; the first jump away fills it in
 *   wf_context_jump(from, to)  keeps the registers that a function call keeps
 *   struct wf_modes            the floating-point rounding, flush-to-zero and trap modes
 *   wf_modes_get(modes), wf_modes_set(modes)
 */
#ifndef WEFT_CONTEXT_H
#define WEFT_CONTEXT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN64)
#include "win64.h"
#elif defined(WEFT_UCONTEXT)
#include "portable.h"
#elif defined(__x86_64__)
#include "x86_64.h"
#elif defined(__aarch64__)
#include "aarch64.h"
#else
#error "this target has no switch in assembly: define WEFT_UCONTEXT"
#endif

/* The first jump to `context` calls entry(arg) on the `size` bytes at `stack`.
 * `entry` must not return. */
void wf_context_make(struct wf_context *context, void *stack, size_t size, void (*entry)(void *),
                     void *arg);

/* A jump that keeps the caller's modes too. The scheduler keeps more: see carried.h. */
static inline __attribute__((always_inline)) void wf_context_switch(struct wf_context *from,
                                                                    struct wf_context *to)
{
    struct wf_modes modes;
    wf_modes_get(&modes);
    wf_context_jump(from, to);
    wf_modes_set(&modes);
}

#ifdef __cplusplus
}
#endif

#endif
