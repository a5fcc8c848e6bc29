/* Who searches, who sleeps, and who wakes whom. docs/scheduler.md has the
 * argument that no wake-up is lost, and names the fences here. */
#ifndef WEFT_IDLE_H
#define WEFT_IDLE_H

#include "sched/state.h"

void wf_idle_init(struct weft_scheduler *s);

/* Wakes a sleeper, unless a worker is already searching. */
void wf_idle_wake_any(struct weft_scheduler *s);
/* For something that only `w` can do. */
void wf_idle_wake(struct worker *w, bool even_if_vacant);
void wf_idle_wake_all(struct weft_scheduler *s);

/* Whether `w` may look at other workers' queues now. */
bool wf_idle_begin_search(struct worker *w);
/* `w` has found a task. */
void wf_idle_end_search(struct worker *w);

/* A worker that goes on to other work leaves no timer without a keeper. */
void wf_idle_cover_timers(struct weft_scheduler *s);

static inline bool workers_spin(const struct weft_scheduler *s)
{
    return load_relaxed(&s->spin) && !load_relaxed(&s->draining);
}

/* Sleeps until there may be work, or returns false at `limit`. */
bool wf_idle_sleep(struct worker *w, int64_t limit);

/* While worker 0 has no thread, it is the last sleeper, and waking it summons the stand-in. */
void wf_idle_vacate(struct worker *w);
void wf_idle_occupy(struct worker *w);

/* From now on, all workers are dismissed as soon as no job is left. */
void wf_idle_drain(struct weft_scheduler *s);

#endif
