#ifndef WEFT_UCONTEXT
#define WEFT_UCONTEXT
#endif
#include "context.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>

/* makecontext passes only ints. */
static void begin(unsigned high, unsigned low)
{
    uintptr_t address = (uintptr_t)((uint64_t)high << 32 | low);
    const struct wf_context *context = (void *)address; /* NOLINT(performance-no-int-to-ptr) */
    context->entry(context->arg);
    abort();
}

void wf_context_make(struct wf_context *context, void *stack, size_t size, void (*entry)(void *),
                     void *arg)
{
    if (getcontext(&context->state) != 0)
        abort();
    context->state.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    context->state.uc_link = NULL;
    context->entry = entry;
    context->arg = arg;
    uint64_t address = (uintptr_t)context;
    makecontext(&context->state, (void (*)(void))begin, 2, (unsigned)(address >> 32),
                (unsigned)address);
}

void wf_context_jump(struct wf_context *from, struct wf_context *to)
{
    /* swapcontext would bring along the signal mask of the thread that saved `to`. */
    (void)pthread_sigmask(SIG_SETMASK, NULL, &to->state.uc_sigmask);
    if (swapcontext(&from->state, &to->state) != 0)
        abort();
}
