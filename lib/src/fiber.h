/* Moving a worker from one fiber to another. */
#ifndef WEFT_FIBER_H
#define WEFT_FIBER_H

#include "state.h"
#include "tools.h"

/* Runs on the new fiber, first thing. Only now may another worker enter the old one. */
static inline struct worker *fiber_arrive(struct fiber *self)
{
    struct worker *w = self->worker;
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
        wf_tools_switch(from, to);
    else
        wf_context_switch(&from->context, &to->context);
    return fiber_arrive(from);
}

/* A fiber can be woken while its last worker is still on the way out. */
static inline bool fiber_is_vacant(const struct fiber *fiber)
{
    return !load_acquire(&fiber->occupied);
}

/* Whether a job that starts below the caller would get its full stack. */
static ALWAYS_INLINE bool fiber_has_room(const struct fiber *fiber)
{
    return (char *)__builtin_frame_address(0) > fiber->inline_limit;
}

#endif
