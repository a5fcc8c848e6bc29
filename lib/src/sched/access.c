/* What the other layers and jobs may ask of a scheduler. */
#include "sched/share.h"

void (*wf_tracer)(enum event, uint64_t, int64_t);

#define IS_IN_HEAD(field) (offsetof(struct worker, field) == offsetof(struct worker_head, field))
_Static_assert(IS_IN_HEAD(front) && IS_IN_HEAD(scheduler) && IS_IN_HEAD(fiber) &&
                   IS_IN_HEAD(left) && IS_IN_HEAD(index) && IS_IN_HEAD(has_peers),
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
    return tally_read(&w->tally.jobs) + tally_read(&w->tally.resumptions);
}

void wf_set_observed(weft_scheduler *s, bool on)
{
    store_relaxed(&s->observed, on);
    fence_full();
    wf_ring_all(s, BELL_LOOK);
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

/* ---- What a job can ask about itself ---- */

int weft_worker_index(void)
{
    const struct worker *w = current_worker();
    return w ? w->index : -1;
}

int weft_worker_count(void)
{
    const struct worker *w = current_worker();
    return w ? w->scheduler->worker_count : -1;
}

weft_scheduler *weft_current(void)
{
    const struct worker *w = current_worker();
    return w ? w->scheduler : NULL;
}

int64_t weft_fiber_id(void)
{
    const struct worker *w = current_worker();
    return w ? w->fiber->id : -1;
}

weft_priority weft_current_priority(void)
{
    const struct worker *w = current_worker();
    return w ? (weft_priority)(LEVEL_NORMAL - w->level) : WEFT_PRIORITY_NORMAL;
}

bool weft_stack_bounds(void **low, void **high)
{
    const struct worker *w = current_worker();
    if (w) {
        *low = w->fiber->bottom;
        *high = w->fiber->bottom + w->fiber->size;
    }
    return w != NULL;
}
