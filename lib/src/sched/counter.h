/* Changing a counter, for the paths that inline it.
 *
 * The count is the sum of two words, which wrap. changes_ is written under the
 * latch. own_kicks_ only grows, and is written only from the fiber on whose stack
 * the counter lies, so the usual kick needs no atomic instruction. Read in that
 * order, they never add up to less than the count was.
 *
 * One waiting job can have its worker poll the latch (polled_ and polled_value_), and
 * its waker then only changes the stamp. All other waiters are in a heap, highest value first.
 */
#ifndef WEFT_COUNTER_H
#define WEFT_COUNTER_H

#include "sched/state.h"

__attribute__((noreturn, cold)) void wf_counter_overflow(void);

/* Wakes the waiters that `count` has reached, and opens the latch. */
void wf_counter_wake(struct worker *w, weft_counter *c, uint64_t stamp, int64_t count);

/* An untimed wait that runs no job. */
void wf_counter_park(struct worker *w, weft_counter *c, int64_t at_most, const char *call);

/* Has the waiter woken once the count is `at_most` or less. Returns false if it is now. */
bool wf_counter_enter(weft_counter *c, int64_t at_most, struct waiter *waiter);

static inline int64_t counter_read(const weft_counter *c)
{
    uint64_t changes = load_acquire(&c->changes_);
    return (int64_t)(changes + load_relaxed(&c->own_kicks_));
}

/* Whoever changed the count may have yet to open the latch, and the caller may free it next. */
static inline void counter_let_change_finish(const weft_counter *c)
{
    if (unlikely(load_acquire(&c->lock_) == LATCH_CLOSED))
        wf_latch_await_open(&c->lock_);
}

static inline bool counter_has_reached(const weft_counter *c, int64_t at_most)
{
    if (counter_read(c) > at_most)
        return false;
    counter_let_change_finish(c);
    return true;
}

static inline int64_t checked_sum(int64_t count, int64_t delta)
{
    if (unlikely(__builtin_add_overflow(count, delta, &count)))
        wf_counter_overflow();
    return count;
}

/* With the latch. Returns the new count. */
static inline int64_t counter_change(weft_counter *c, int64_t delta)
{
    uint64_t changes = c->changes_;
    int64_t count = checked_sum((int64_t)(changes + load_relaxed(&c->own_kicks_)), delta);
    store_release(&c->changes_, changes + (uint64_t)delta);
    return count;
}

static inline void counter_raise(weft_counter *c, int64_t amount)
{
    uint64_t stamp = latch_close(&c->lock_);
    counter_change(c, amount);
    latch_open_with(&c->lock_, stamp);
}

/* For jobs that the fiber is about to publish, which releases this too. */
static inline void counter_raise_for_kick(const struct fiber *fiber, weft_counter *c, int64_t jobs)
{
    if ((uintptr_t)c - (uintptr_t)fiber->bottom >= fiber->size) {
        counter_raise(c, jobs);
        return;
    }
    (void)checked_sum(counter_read(c), jobs);
    store_relaxed(&c->own_kicks_, c->own_kicks_ + (uint64_t)jobs);
}

/* After the count has been lowered. `w` is the calling worker, or NULL. */
static inline void counter_open(struct worker *w, weft_counter *c, uint64_t stamp, int64_t count)
{
    if (c->polled_ && count <= c->polled_value_) {
        c->polled_ = false;
        stamp += LATCH_STAMP_STEP;
    }
    if (unlikely(c->waiters_))
        wf_counter_wake(w, c, stamp, count);
    else
        latch_open_with(&c->lock_, stamp);
}

/* Returns the new count. */
static inline int64_t counter_add(struct worker *w, weft_counter *c, int64_t delta)
{
    uint64_t stamp = latch_close(&c->lock_);
    int64_t count = counter_change(c, delta);
    counter_open(w, c, stamp, count);
    return count;
}

static inline int64_t counter_end_job(struct fiber *fiber, weft_counter *c)
{
    if ((uintptr_t)c - (uintptr_t)fiber->bottom < fiber->size && !c->waiters_ && !c->polled_ && !load_relaxed(&c->lock_)) {
        store_release(&c->own_kicks_, c->own_kicks_ - 1);
        fence_light();
        return counter_read(c);
    }
    return counter_add(fiber->worker, c, -1);
}

#endif
