/* The bare context switch. Each back end defines:
 *
 *   struct wf_context            a suspended stack; the first switch away fills it in
 *   wf_context_switch(from, to)  keeps what a function call keeps, and the modes
 *   struct wf_modes              the floating-point rounding and flush-to-zero modes
 *   wf_modes_get(), wf_modes_set(modes)
 */
#ifndef WEFT_CONTEXT_H
#define WEFT_CONTEXT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(WEFT_UCONTEXT)
#include "portable.h"
#elif defined(__x86_64__)
#include "x86_64.h"
#elif defined(__aarch64__)
#include "aarch64.h"
#else
#error "this target has no switch in assembly: define WEFT_UCONTEXT"
#endif

/* The first switch to `context` calls entry(arg) on the `size` bytes at `stack`,
 * with the caller's modes. `entry` must not return. */
void wf_context_make(struct wf_context *context, void *stack, size_t size, void (*entry)(void *),
                     void *arg);

#ifdef __cplusplus
}
#endif

#endif
