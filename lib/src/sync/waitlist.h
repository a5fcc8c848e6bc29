/* The waiters of a mutex, condition variable, semaphore, barrier or channel: a
 * circular list, oldest first, behind the object's latch. */
#ifndef WEFT_WAITLIST_H
#define WEFT_WAITLIST_H

#include "sched/sched.h"

static inline void waitlist_close(weft_waitlist *list)
{
    latch_close(&list->lock_);
}

static inline void waitlist_open(weft_waitlist *list)
{
    latch_open(&list->lock_);
}

/* Opens the latch, as the last touch of the object, and then wakes. */
static inline void waitlist_open_and_wake(weft_waitlist *list, const struct wake_list *woken)
{
    waitlist_open(list);
    wake_all(current_worker(), woken);
}

/* ---- With the latch ---- */

static inline struct waiter *waitlist_first(const weft_waitlist *list)
{
    return list->first_;
}

static inline void waitlist_add(weft_waitlist *list, struct waiter *waiter)
{
    struct waiter *first = waitlist_first(list);
    waiter->next = first ? first : waiter;
    waiter->previous = first ? first->previous : waiter;
    waiter->previous->next = waiter;
    waiter->next->previous = waiter;
    if (!first)
        store_relaxed(&list->first_, waiter);
}

static inline void waitlist_remove(weft_waitlist *list, struct waiter *waiter)
{
    struct waiter *next = waiter->next == waiter ? NULL : waiter->next;
    if (next) {
        next->previous = waiter->previous;
        waiter->previous->next = next;
    }
    if (list->first_ == waiter)
        store_relaxed(&list->first_, next);
}

static inline void waitlist_serve_first(weft_waitlist *list, int result, struct wake_list *woken)
{
    struct waiter *waiter = waitlist_first(list);
    waiter->result = result;
    waitlist_remove(list, waiter);
    waiter_serve(waiter, woken);
}

static inline void waitlist_serve_all(weft_waitlist *list, int result, struct wake_list *woken)
{
    while (waitlist_first(list))
        waitlist_serve_first(list, result, woken);
}

/* ---- Waiting ---- */

/* Parks a waiter that has been added, with the latch open. Returns true if it was
 * served. If not, it is off the list again and the latch is closed. */
static inline bool waitlist_park(weft_waitlist *list, struct worker *w, struct waiter *waiter)
{
    if (likely(wf_park(w, waiter)))
        return true;
    waitlist_close(list);
    if (waiter->served) {
        waitlist_open(list);
        return true;
    }
    waitlist_remove(list, waiter);
    return false;
}

/* Waits, from a closed latch, on the object that begins with `list`. Returns what
 * the waker gave as the result, or -ETIMEDOUT with the latch closed. */
static ALWAYS_INLINE int waitlist_await(weft_waitlist *list, void *item, int64_t deadline,
                                        const char *call)
{
    if (deadline_has_passed(deadline))
        return -ETIMEDOUT;
    struct worker *w = current_worker();
    struct waiter waiter;
    waiter_init(&waiter, w, call, list, deadline);
    waiter.item = item;
    waitlist_add(list, &waiter);
    waitlist_open(list);
    return waitlist_park(list, w, &waiter) ? waiter.result : -ETIMEDOUT;
}

/* Likewise, but always leaves the latch open. */
static inline int waitlist_wait(weft_waitlist *list, void *item, int64_t deadline, const char *call)
{
    int result = waitlist_await(list, item, deadline, call);
    if (unlikely(result == -ETIMEDOUT))
        waitlist_open(list);
    return result;
}

#endif
