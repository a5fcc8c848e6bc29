/* The switch for any other target, on ucontext. Include context.h instead. */
#ifndef WEFT_PORTABLE_H
#define WEFT_PORTABLE_H

#include <fenv.h>
#include <ucontext.h>

struct wf_modes {
    fenv_t environment;
};

struct wf_context {
    ucontext_t state;
    void (*entry)(void *);
    void *arg;
};

static inline void wf_modes_get(struct wf_modes *modes)
{
    (void)fegetenv(&modes->environment);
}

static inline void wf_modes_set(const struct wf_modes *modes)
{
    (void)fesetenv(&modes->environment);
}

void wf_context_jump(struct wf_context *from, struct wf_context *to);

#endif
