/* The switch for Windows on x86-64, which is the system's own: only that keeps stack limits,
 * guard pages and exception handling right. It brings its own stacks, so these calls take the
 * place of wf_context_make. They are in os/windows/fibers.c. Include context.h instead. */
#ifndef WEFT_WIN64_H
#define WEFT_WIN64_H

#include <stdbool.h>

#include "x86_modes.h"

struct wf_context {
    void *handle;
    /* For backtraces: rip, rsp, and those that may hold a frame: rbx, rbp, rsi, rdi, r12 to r15. */
    uintptr_t registers[10];
};

void wf_context_jump(struct wf_context *from, struct wf_context *to);

/* The first jump calls entry(arg), with `size` bytes of stack or more. False: out of memory. */
bool wf_context_create(struct wf_context *context, size_t size, void (*entry)(void *), void *arg);
void wf_context_destroy(struct wf_context *context);

/* The first thing that `entry` calls. Keeps room for reporting an overflow, and tells the rest. */
void wf_context_claim_stack(char **bottom, char **top);

/* As wf_backtrace. */
size_t wf_context_unwind(const struct wf_context *context, uintptr_t *addresses, size_t capacity);

#endif
