/* A worker's fibers that are ready, or whose readiness it polls.
 *
 * A polled fiber waits for a word to reach a value, and its waker queues nothing. So it resumes
 * where its stack is cached, and a dependency between two cores moves one line. The word may be
 * freed once the fiber resumes, so it is read only by whoever may touch the entry (share.h).
 * Evicting a polled fiber resumes it early, and it then waits in some other way. */
#ifndef WEFT_READY_H
#define WEFT_READY_H

#include "sched/share.h"

static inline struct polled *polled_at(struct ready *ready, uint32_t position)
{
    return &ready->polled[position % POLL_SLOTS];
}

static inline bool polled_is_over(const struct polled *entry)
{
    return load_acquire(entry->word) >= entry->wanted;
}

static inline struct fiber *polled_remove(struct ready *ready, uint32_t position)
{
    struct fiber *fiber = polled_at(ready, position)->fiber;
    for (; position != ready->head; position--)
        *polled_at(ready, position) = *polled_at(ready, position - 1);
    store_relaxed(&ready->head, position + 1);
    return fiber;
}

/* ---- The owner, between own_state_enter and own_state_leave ---- */

static ALWAYS_INLINE void polled_add(struct worker *w, const uint64_t *word, uint64_t wanted)
{
    *polled_at(&w->ready, w->ready.tail) = (struct polled){word, wanted, w->fiber};
    store_relaxed(&w->ready.tail, w->ready.tail + 1);
    set_duty(w, DUTY_POLLING, true);
    w->fairness.vain_polls = 0;
}

static ALWAYS_INLINE struct fiber *polled_take(struct worker *w)
{
    struct ready *ready = &w->ready;
    struct fiber *fiber = NULL;
    for (uint32_t at = ready->head; at != ready->tail && !fiber; at++)
        if (polled_is_over(polled_at(ready, at)))
            fiber = polled_remove(ready, at);
    if (ready->head == ready->tail)
        set_duty(w, DUTY_POLLING, false);
    return fiber;
}

/* A woken or polled fiber of normal priority. The two kinds take turns. */
static ALWAYS_INLINE struct fiber *woken_take(struct worker *w)
{
    struct list *woken = &w->ready.lists[LEVEL_NORMAL][LIST_WOKEN];
    struct fiber *fiber = NULL;
    if (has_duty(w, DUTY_POLLING) && (!woken->first || (w->fairness.choices_to_turn & 1)))
        fiber = polled_take(w);
    if (!fiber)
        fiber = list_take_after(woken, NULL);
    set_duty(w, DUTY_WOKEN, woken->first != NULL);
    return fiber;
}

/* ---- The owner, outside them ---- */

/* Whether the running job could be polled. */
static inline bool may_poll(const struct worker *w)
{
    return w->level == LEVEL_NORMAL && w->ready.tail - load_relaxed(&w->ready.head) < POLL_SLOTS &&
           may_run_on(w->fiber->job, w) && !load_relaxed(&w->scheduler->observed);
}

/* Makes a suspended job ready here, or sends it to where it may run. */
void wf_make_ready(struct worker *w, struct fiber *fiber, enum list_kind kind);

/* Likewise, with the usual case inline. */
static ALWAYS_INLINE void make_ready(struct worker *w, struct fiber *fiber, enum list_kind kind)
{
    if (likely(!has_duty(w, DUTY_SHARING) && fiber->level == w->level && fiber_is_movable(fiber))) {
        bool asked = own_state_enter(w);
        if (likely(!asked))
            list_append(&w->ready.lists[w->level][kind], fiber);
        own_state_leave(w, asked);
        if (likely(!asked)) {
            w->front.duties |= kind == LIST_WOKEN ? DUTY_WOKEN : 0;
            return;
        }
    }
    wf_make_ready(w, fiber, kind);
}

/* See list_take. */
struct fiber *wf_take_ready(struct worker *w, enum level level, enum list_kind kind,
                            const void *done);

bool wf_some_poll_is_over(struct worker *w);
void wf_offer_polled(struct worker *w);

/* For a worker that goes on to other work: a thief may have to poll in its place. */
static inline void offer_polled(struct worker *w)
{
    if (has_duty(w, DUTY_POLLING) && (has_duty(w, DUTY_SHARING) || load_relaxed(&w->front.bell)))
        wf_offer_polled(w);
}

/* Counts the polled fibers before `position` as woken. */
void wf_evict(struct worker *w, uint32_t position);

/* Sends all its fibers to inboxes, for a thread that stops serving. */
void wf_give_up_fibers(struct worker *w);

/* ---- Thieves. They see nothing of a worker that is private. ---- */

/* With `evict`, a polled fiber will do even though its wait goes on. */
struct fiber *wf_steal_fiber(struct worker *victim, enum level level, bool evict);

/* Whether it has a public task or a listed fiber of `level` for others. */
bool wf_offers(struct worker *victim, enum level level);
/* Whether it polls a fiber that may move. */
bool wf_polls_for_thieves(struct worker *victim);

#endif
