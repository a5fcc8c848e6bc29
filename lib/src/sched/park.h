/* The one way to wait, for jobs and for plain threads.
 *
 * A waiter lies on its own stack. It enters an object under that object's latch,
 * opens the latch and calls wf_park. A waker serves it under the latch, opens the
 * latch, and only then wakes it, so the object can be freed on return.
 *
 * A deadline only wakes the waiter. Whether it was served is settled under the
 * latch, so a time-out loses nothing that a waker has handed over.
 */
#ifndef WEFT_PARK_H
#define WEFT_PARK_H

#include "sched/state.h"

/* Even, like the stamps of a latch, since a watch polls either. */
enum waiter_state { WAITER_PARKED = 0, WAITER_WATCHED = 2, WAITER_WOKEN = 4 };

/* Of a waiter with a deadline: who wakes it. */
enum waiter_claim { UNCLAIMED, CLAIMED_BY_WAKER, CLAIMED_BY_DEADLINE };

struct waiter {
    uint64_t state;
    struct fiber *fiber; /* NULL for a plain thread */
    struct weft_scheduler *scheduler;
    struct waiter *next_to_wake;
    uint32_t futex; /* of a plain thread */
    uint32_t claim;

    /* Under the object's latch. */
    bool served;
    int result;
    void *item;
    union {
        struct heap_node by_value; /* on a counter */
        struct {
            struct waiter *next, *previous; /* on any other object */
        };
    };

    const char *call; /* the public function, and its object */
    void *object;
    bool timer_runs;        /* under the latch of the timer's heap */
    struct heap_node timer; /* its key is the deadline */
};

/* `w` is the calling worker, or NULL on a plain thread. */
static inline void waiter_init(struct waiter *waiter, struct worker *w, const char *call,
                               void *object, int64_t deadline)
{
    waiter->state = WAITER_PARKED;
    waiter->fiber = w ? w->fiber : NULL;
    waiter->scheduler = w ? w->scheduler : NULL;
    waiter->futex = 0;
    waiter->claim = UNCLAIMED;
    waiter->served = false;
    waiter->call = call;
    waiter->object = object;
    waiter->timer.key = deadline;
    if (w)
        w->fiber->waiter = waiter;
}

static inline bool deadline_has_passed(int64_t deadline)
{
    return unlikely(deadline != WEFT_FOREVER) &&
           (deadline <= 0 || (deadline <= wf_now_at_most() && deadline <= wf_now()));
}

/* Returns false if the deadline woke the waiter. */
bool wf_park(struct worker *w, struct waiter *waiter);

/* Lets the worker run other tasks until the calling job, which has been made ready
 * or will be, is chosen again. Returns the worker that it is then on. */
struct worker *wf_suspend(struct worker *w);

/* ---- Waking ---- */

/* Waiters that have been claimed, oldest first. Zeroed means empty. */
struct wake_list {
    struct waiter *first, *last;
};

static inline bool waiter_claim(struct waiter *waiter, enum waiter_claim by)
{
    return likely(waiter->timer.key == WEFT_FOREVER) ||
           compare_and_swap(&waiter->claim, UNCLAIMED, by);
}

static inline void wake_list_add(struct wake_list *list, struct waiter *waiter)
{
    waiter->next_to_wake = NULL;
    *(list->last ? &list->last->next_to_wake : &list->first) = waiter;
    list->last = waiter;
}

/* Under the object's latch, once the waiter is unlinked and has what it waited for. */
static inline void waiter_serve(struct waiter *waiter, struct wake_list *list)
{
    waiter->served = true;
    if (waiter_claim(waiter, CLAIMED_BY_WAKER))
        wake_list_add(list, waiter);
}

/* `w` is the calling worker, of any scheduler, or NULL. */
void wf_wake(struct worker *w, struct waiter *first);

static inline void wake_all(struct worker *w, const struct wake_list *list)
{
    if (list->first)
        wf_wake(w, list->first);
}

#endif
