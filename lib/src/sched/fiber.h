/* Moving a worker from one fiber to another. */
#ifndef WEFT_FIBER_H
#define WEFT_FIBER_H

#include "sched/state.h"

/* Runs on the new fiber, first thing. Only now may another worker enter the old one. */
static inline struct worker *fiber_arrive(struct fiber *self)
{
    struct worker *w = self->worker;
    w->front.stack_limit = self->inline_limit;
    store_release(&w->left->occupied, false);
    return w;
}

/* Returns when some worker switches back, and gives that worker. */
static ALWAYS_INLINE struct worker *fiber_switch(struct worker *w, struct fiber *to)
{
    struct fiber *from = w->fiber;
    store_relaxed(&to->occupied, true);
    to->worker = w;
    w->left = from;
    w->fiber = to;
    fence_light(); /* against weft_dump, which sets `annotated` to hold fibers still */
    if (unlikely(load_acquire(&w->annotated)))
        w->scheduler->services->jump(from, to);
    else
        wf_context_jump(&from->context, &to->context);
    return fiber_arrive(from);
}

/* For a fiber that last ran on another core: asks for its lines all at once, rather
 * than missing them one by one. The top of a shallow stack needs no look at the fiber. */
static inline void fiber_prefetch(const struct fiber *fiber)
{
    enum { LINES_FROM_TOP = 20, LINES_AT_WAIT = 8 };
    for (ptrdiff_t line = -1; line < LINES_FROM_TOP; line++)
        prefetch_for_write((const char *)fiber - line * CACHE_LINE);
    const char *wait = (const char *)fiber->waiter;
    for (ptrdiff_t line = -LINES_AT_WAIT / 2; wait && line < LINES_AT_WAIT / 2; line++)
        prefetch_for_write(wait + line * CACHE_LINE);
}

#endif
