/* Changing a counter, for the paths that inline it.
 *
 * One waiting job can take the counter's seat (watcher_ and watched_value_) and
 * have its worker watch the latch; a waker then only changes the stamp. All other
 * waiters are in a heap, highest value first.
 */
#ifndef WEFT_COUNTER_H
#define WEFT_COUNTER_H

#include "park.h"

__attribute__((noreturn, cold)) void wf_counter_overflow(void);

/* Wakes the waiters that the count has reached, and opens the latch. */
void wf_counter_wake(struct worker *w, weft_counter *c, uint64_t stamp);

/* An untimed wait that runs no job. */
void wf_counter_park(struct worker *w, weft_counter *c, int64_t at_most, const char *call);

/* Moves a waiter from the seat to the heap. Returns false if its wait is over. */
bool wf_counter_unseat(struct waiter *waiter, uint64_t stamp);

/* With the latch. */
static inline int64_t counter_change(weft_counter *c, int64_t delta)
{
    int64_t value;
    if (unlikely(__builtin_add_overflow(c->value_, delta, &value)))
        wf_counter_overflow();
    store_release(&c->value_, value);
    return value;
}

static inline void counter_raise(weft_counter *c, int64_t amount)
{
    uint64_t stamp = latch_close(&c->lock_);
    counter_change(c, amount);
    latch_open_with(&c->lock_, stamp);
}

/* After the count has been lowered. `w` is the calling worker, or NULL. */
static inline void counter_open(struct worker *w, weft_counter *c, uint64_t stamp)
{
    if (c->waiters_ || (c->watcher_ && c->value_ <= c->watched_value_))
        wf_counter_wake(w, c, stamp);
    else
        latch_open_with(&c->lock_, stamp);
}

/* Returns the new count. */
static inline int64_t counter_add(struct worker *w, weft_counter *c, int64_t delta)
{
    uint64_t stamp = latch_close(&c->lock_);
    int64_t value = counter_change(c, delta);
    counter_open(w, c, stamp);
    return value;
}

#endif
