/* Changing a counter, for the paths that inline it.
 *
 * The count is changes_ + own_kicks_ - own_ends_, which wrap. changes_ is written under the latch.
 * The other two only grow, and are written only from the fiber on whose stack the counter lies, so
 * the usual kick and wait need no atomic instruction. Read as counter_read does, they never add up
 * to less than the count was.
 *
 * A plain end could miss a waiter on another stack. So whoever holds the latch and finds both such
 * a waiter and own kicks turns plain ends off, for the whole process, behind a heavy fence. They
 * come back once that has not been needed for a while.
 *
 * One waiting job can have its worker poll the latch (polled_ and polled_value_), and
 * its waker then only changes the stamp. All other waiters are in a heap, highest value first.
 */
#ifndef WEFT_COUNTER_H
#define WEFT_COUNTER_H

#include "sched/state.h"

/* The parts of a counter's stamp. */
#define STAMP_FOREIGN UINT64_C(2) /* some waiter may be on another stack */
#define STAMP_STEP UINT64_C(4)    /* counts wake-ups of a polled waiter */

enum ends { ENDS_LATCHED, ENDS_CHANGING, ENDS_PLAIN };
extern HIDDEN enum ends wf_ends;

void wf_counter_after_fork(void);
/* Turns plain ends on, if it is time. */
void wf_counter_allow_plain_ends(int64_t now);
/* With the latch: turns them off, and returns the count. */
int64_t wf_counter_read_for_foreigner(const weft_counter *c);
void wf_counter_settle(const weft_counter *c);

__attribute__((noreturn, cold)) void wf_counter_overflow(void);

/* Wakes the waiters that `count` has reached, and opens the latch. */
void wf_counter_wake(struct worker *w, weft_counter *c, uint64_t stamp, int64_t count);

/* An untimed wait that runs no job. */
void wf_counter_park(struct worker *w, weft_counter *c, int64_t at_most, const char *call);

/* Has the waiter woken once the count is `at_most` or less. Returns false if it is now. */
bool wf_counter_enter(weft_counter *c, int64_t at_most, struct waiter *waiter);

static inline bool counter_is_on(const weft_counter *c, const struct fiber *fiber)
{
    return (uintptr_t)c - (uintptr_t)fiber->bottom < fiber->size;
}

static inline int64_t counter_read(const weft_counter *c)
{
    uint64_t ends = load_acquire(&c->own_ends_);
    uint64_t changes = load_acquire(&c->changes_);
    return (int64_t)(changes + load_relaxed(&c->own_kicks_) - ends);
}

/* With the latch: a count on which waiters may be left waiting. */
static inline int64_t counter_read_latched(const weft_counter *c, uint64_t stamp)
{
    int64_t count = counter_read(c);
    return unlikely(stamp & STAMP_FOREIGN) && load_relaxed(&c->own_kicks_) != 0
               ? wf_counter_read_for_foreigner(c)
               : count;
}

/* Whoever changed the count may not have finished, and the caller may free or raise it next. */
static inline void counter_let_change_finish(const weft_counter *c)
{
    if (unlikely(load_acquire(&c->lock_) & (LATCH_CLOSED | STAMP_FOREIGN)))
        wf_counter_settle(c);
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

static inline void counter_raise(weft_counter *c, int64_t amount)
{
    uint64_t stamp = latch_close(&c->lock_);
    (void)checked_sum(counter_read(c), amount);
    store_release(&c->changes_, c->changes_ + (uint64_t)amount);
    latch_open_with(&c->lock_, stamp);
}

/* For jobs that the fiber is about to publish, which releases this too. */
static inline void counter_raise_for_kick(const struct fiber *fiber, weft_counter *c, int64_t jobs)
{
    if (!counter_is_on(c, fiber)) {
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
        stamp += STAMP_STEP;
    }
    if (unlikely(c->waiters_))
        wf_counter_wake(w, c, stamp, count);
    else
        latch_open_with(&c->lock_, c->polled_ ? stamp : stamp & ~STAMP_FOREIGN);
}

/* Returns the new count. */
static inline int64_t counter_add(struct worker *w, weft_counter *c, int64_t delta)
{
    uint64_t stamp = latch_close(&c->lock_);
    int64_t count = checked_sum(counter_read_latched(c, stamp), delta);
    store_release(&c->changes_, c->changes_ + (uint64_t)delta);
    counter_open(w, c, stamp, count);
    return count;
}

/* For a job that has ended on `fiber`. Returns the new count. */
static ALWAYS_INLINE int64_t counter_end_job(struct fiber *fiber, weft_counter *c)
{
    bool own = counter_is_on(c, fiber) && load_relaxed(&c->own_kicks_) != 0;
    if (own) {
        store_release(&c->own_ends_, c->own_ends_ + 1);
        fence_light(); /* against the heavy fence that turns plain ends off */
        if (likely(load_acquire(&wf_ends) == ENDS_PLAIN)) {
            int64_t count = counter_read(c);
            if (likely(!(load_acquire(&c->lock_) & (LATCH_CLOSED | STAMP_FOREIGN))))
                return count;
        }
    }
    return counter_add(fiber->worker, c, own ? 0 : -1);
}

#endif
