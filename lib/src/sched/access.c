/* What the other layers may ask of a scheduler. */
#include "sched/state.h"

#define IS_IN_HEAD(field) (offsetof(struct worker, field) == offsetof(struct worker_head, field))
_Static_assert(IS_IN_HEAD(scheduler) && IS_IN_HEAD(fiber) && IS_IN_HEAD(left) && IS_IN_HEAD(index),
               "a worker begins as struct worker_head does");
_Static_assert(offsetof(struct weft_scheduler, parts) == 0, "a scheduler begins with its parts");

int wf_count_workers(const weft_scheduler *s)
{
    return s->worker_count;
}

const struct worker *wf_worker_at(const weft_scheduler *s, int index)
{
    return &s->workers[index];
}

uint64_t wf_progress_of(const struct worker *w)
{
    return progress_of(w);
}

void wf_set_observed(weft_scheduler *s, bool on)
{
    if (on)
        fetch_or(&s->attention, ATTEND_OBSERVERS);
    else
        fetch_and(&s->attention, ~(unsigned)ATTEND_OBSERVERS);
}

void wf_set_annotated(weft_scheduler *s, bool on)
{
    for (int i = 0; i < s->worker_count; i++)
        store_release(&s->workers[i].annotated, on);
}

void wf_on_own_thread(struct worker *w, void (*fn)(void *), void *arg)
{
    if (w->index == 0)
        wf_seat_delegate(&w->scheduler->seat, fn, arg);
    else
        fn(arg);
}

void wf_inherit(const weft_scheduler *s)
{
    wf_placement_inherit(&s->placement);
}
