/* Who may touch a worker's deque and its ready fibers.
 *
 * While a worker is private, only it does, with plain loads and stores. While it shares, its
 * deque stays empty and its fibers are behind a latch. A thief asks it to share, and forces one
 * that does not answer. README.md has the argument. */
#ifndef WEFT_SHARE_H
#define WEFT_SHARE_H

#include "sched/state.h"

/* ---- The bell ---- */

/* What the worker is to find must come before a full fence, and that before this. */
void wf_ring(struct worker *w, enum bell why);
void wf_ring_all(weft_scheduler *s, enum bell why);

/* ---- The owner ---- */

/* Returns whether it had to close the latch. */
static ALWAYS_INLINE bool own_state_enter(struct worker *w)
{
    if (likely(!has_duty(w, DUTY_SHARING))) {
        store_relaxed(&w->inside, true);
        fence_light(); /* the owner's fence */
        if (likely(!(load_relaxed(&w->front.bell) & BELL_ASKED)))
            return false;
        store_release(&w->inside, false);
    }
    latch_close(&w->ready.latch);
    return true;
}

static ALWAYS_INLINE void own_state_leave(struct worker *w, bool latched)
{
    if (unlikely(latched))
        latch_open(&w->ready.latch);
    else
        store_release(&w->inside, false);
}

/* Makes all that it has public, and goes on sharing for a lease at least. */
void wf_share(struct worker *w);

void wf_lease_expired(struct worker *w);

/* Follows each push or wait of a worker that shares. */
static inline void lease_step(struct worker *w)
{
    if (--w->lease.steps <= 0)
        wf_lease_expired(w);
}

/* ---- Thieves ---- */

static inline bool is_sharing(const struct worker *victim)
{
    return load_acquire(&victim->mode) == MODE_SHARING;
}

/* Tells the victim that its sharing has been of use. */
static inline void note_theft(struct worker *victim)
{
    store_relaxed(&victim->lease.was_robbed, true);
}

/* The victim will share at its next call. */
void wf_ask(struct worker *victim);

/* Makes each worker for which `needed` holds share now, with one heavy fence for all. */
void wf_force(weft_scheduler *s, bool (*needed)(struct worker *victim));

#endif
