/* Who searches, who sleeps, and who wakes whom. README.md has the argument that no wake-up
 * is lost, and names the fences here. */
#ifndef WEFT_IDLE_H
#define WEFT_IDLE_H

#include "sched/state.h"

void wf_idle_init(weft_scheduler *s);

/* Whether a worker sleeps that would take work of this level. */
static inline bool has_sleepers(const weft_scheduler *s, enum level level)
{
    return load_relaxed(&s->sleepers) > (int)shuns(s->workers, level);
}

/* Wakes a sleeper, unless a worker is already searching. Returns false if all are busy. */
bool wf_idle_summon(weft_scheduler *s, enum level level);

void wf_raise_hint(weft_scheduler *s, enum level level);

/* Follows each store that makes work of `level` public. */
static inline void notify(weft_scheduler *s, enum level level)
{
    fence_full(); /* the publisher's fence */
    if (level < LEVEL_LOW && unlikely(!load_relaxed(&s->hints[level])))
        wf_raise_hint(s, level);
    if (unlikely(load_relaxed(&s->sleepers)))
        wf_idle_summon(s, level);
}

/* For something that only `w` can do. A full fence comes first. */
void wf_idle_wake(struct worker *w, bool even_if_vacant);
void wf_idle_wake_all(weft_scheduler *s);

/* Whether `w` may go on looking at other workers. */
bool wf_idle_begin_search(struct worker *w);
/* `w` has found work. */
void wf_idle_end_search(struct worker *w);

static inline bool workers_spin(const weft_scheduler *s)
{
    return load_relaxed(&s->spin) && !load_relaxed(&s->draining);
}

/* Sleeps until there may be work, or returns false at `limit`. */
bool wf_idle_sleep(struct worker *w, int64_t limit);

/* While worker 0 has no thread, it counts as asleep, and waking it summons the stand-in. */
void wf_idle_vacate(struct worker *w);
void wf_idle_occupy(struct worker *w);

/* From now on, all workers are dismissed as soon as no job is left. */
void wf_idle_drain(weft_scheduler *s);
/* Makes the worker's thread stop serving at its next boundary. */
void wf_dismiss(struct worker *w);

#endif
