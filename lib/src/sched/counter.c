#include "sched/counter.h"

#include "base/fence.h"
#include "os/fatal.h"
#include "sched/ready.h"

void wf_counter_overflow(void)
{
    wf_fatal(
        "weft_counter_add, weft_kick, weft_kick_batch or weft_submit: the count overflows int64_t");
}

/* ---- Plain ends ---- */

enum ends wf_ends;
static struct lock ends_lock;
static int64_t ends_latched_until;

void wf_counter_allow_plain_ends(int64_t now)
{
    if (load_relaxed(&wf_ends) != ENDS_LATCHED || now < load_relaxed(&ends_latched_until) ||
        !wf_has_heavy_fence() || !wf_try_lock(&ends_lock))
        return;
    store_relaxed(&wf_ends, ENDS_CHANGING);
    fence_full(); /* so the owners see the latches of those who saw no change */
    store_release(&wf_ends, ENDS_PLAIN);
    wf_unlock(&ends_lock);
}

int64_t wf_counter_read_for_foreigner(const weft_counter *c)
{
    fence_full();
    int64_t until = wf_now_at_most() + LATCHED_ENDS_NS;
    if (load_relaxed(&ends_latched_until) != until)
        store_relaxed(&ends_latched_until, until);
    if (load_acquire(&wf_ends) != ENDS_LATCHED) {
        wf_lock(&ends_lock);
        if (load_relaxed(&wf_ends) != ENDS_LATCHED) {
            store_relaxed(&wf_ends, ENDS_CHANGING);
            wf_fence_all();
            store_release(&wf_ends, ENDS_LATCHED);
        }
        wf_unlock(&ends_lock);
    }
    return counter_read(c);
}

void wf_counter_after_fork(void)
{
    ends_lock = (struct lock){0};
}

/* ---- Changing ---- */

static struct waiter *first_waiter(const weft_counter *c)
{
    return CONTAINER_OF(c->waiters_, struct waiter, by_value);
}

void wf_counter_wake(struct worker *w, weft_counter *c, uint64_t stamp, int64_t count)
{
    struct wake_list woken = {0};
    while (c->waiters_ && count <= ~first_waiter(c)->by_value.key) {
        struct waiter *waiter = first_waiter(c);
        c->waiters_ = wf_heap_remove(c->waiters_, &waiter->by_value);
        waiter_serve(waiter, &woken);
    }
    latch_open_with(&c->lock_, stamp);
    wake_all(w, &woken);
}

void weft_counter_add(weft_counter *c, int64_t delta)
{
    if (unlikely(load_relaxed(&wf_tracer)) && delta < 0)
        note(EVENT_FALL, (uintptr_t)c, counter_read(c));
    counter_add(current_worker(), c, delta);
}

void wf_counter_set(weft_counter *c, int64_t count)
{
    uint64_t stamp = latch_close(&c->lock_);
    if (count < counter_read(c))
        note(EVENT_FALL, (uintptr_t)c, counter_read(c));
    store_release(&c->changes_, (uint64_t)count);
    counter_open(current_worker(), c, stamp, count);
}

/* ---- Reading ---- */

/* After a plain end, its waiters must have their turn before anyone acts on the count. */
void wf_counter_settle(const weft_counter *c)
{
    if (load_relaxed(&c->own_ends_) != 0)
        counter_add(current_worker(), (weft_counter *)c, 0);
    else
        wf_latch_await_open(&c->lock_);
}

int64_t weft_counter_value(const weft_counter *c)
{
    uint64_t changes = load_acquire(&c->changes_);
    /* A kick takes no latch. Once this call has reported one, no later change may miss it. */
    if (load_relaxed(&c->own_kicks_) != 0)
        return counter_add(current_worker(), (weft_counter *)c, 0);
    counter_let_change_finish(c);
    return (int64_t)changes;
}

int64_t wf_counter_peek(const weft_counter *c)
{
    return counter_read(c);
}

/* ---- Waiting ---- */

/* `fiber` is NULL for a waiter that is no job. */
static inline uint64_t close_as_waiter(weft_counter *c, const struct fiber *fiber)
{
    return latch_close(&c->lock_) | (fiber && counter_is_on(c, fiber) ? 0 : STAMP_FOREIGN);
}

bool wf_counter_enter(weft_counter *c, int64_t at_most, struct waiter *waiter)
{
    waiter->by_value.key = ~at_most; /* the heap has the least key first */
    uint64_t stamp = close_as_waiter(c, waiter->fiber);
    int64_t count = counter_read_latched(c, stamp);
    bool waits = count > at_most;
    if (waits)
        c->waiters_ = wf_heap_insert(c->waiters_, &waiter->by_value);
    counter_open(current_worker(), c, stamp, count);
    return waits;
}

static int give_up(weft_counter *c, struct waiter *waiter)
{
    uint64_t stamp = latch_close(&c->lock_);
    if (!waiter->served)
        c->waiters_ = wf_heap_remove(c->waiters_, &waiter->by_value);
    latch_open_with(&c->lock_, stamp);
    return waiter->served ? 0 : -ETIMEDOUT;
}

static NOINLINE int park_in_heap(struct worker *w, weft_counter *c, int64_t at_most,
                                 int64_t deadline, const char *call)
{
    struct waiter waiter;
    waiter_init(&waiter, w, call, c, deadline);
    return !wf_counter_enter(c, at_most, &waiter) || wf_park(w, &waiter) ? 0 : give_up(c, &waiter);
}

/* The waiter has been evicted, or else has seen the latch closed. */
static NOINLINE void stop_polling(weft_counter *c, uint64_t wanted, struct waiter *waiter)
{
    struct worker *w = current_worker();
    waiter_init_unpolled(waiter, w, waiter->call, c, WEFT_FOREVER);
    uint64_t current = latch_close(&c->lock_);
    if (current < wanted) {
        c->polled_ = false;
        c->waiters_ = wf_heap_insert(c->waiters_, &waiter->by_value);
    }
    latch_open_with(&c->lock_, current);
    if (current < wanted)
        wf_park(w, waiter);
}

void wf_counter_park(struct worker *w, weft_counter *c, int64_t at_most, const char *call)
{
    if (!w || !may_poll(w)) {
        park_in_heap(w, c, at_most, WEFT_FOREVER, call);
        return;
    }
    uint64_t stamp = close_as_waiter(c, w->fiber);
    int64_t count = counter_read_latched(c, stamp);
    bool waits = count > at_most, polls = waits && !c->polled_;
    if (polls) {
        c->polled_ = true;
        c->polled_value_ = at_most;
    }
    counter_open(w, c, stamp, count);
    if (unlikely(!polls)) {
        if (waits)
            park_in_heap(w, c, at_most, WEFT_FOREVER, call);
        return;
    }
    struct waiter waiter;
    waiter_describe(&waiter, w, call, c, WEFT_FOREVER);
    waiter.by_value.key = ~at_most;
    uint64_t wanted = (stamp & ~STAMP_FOREIGN) + STAMP_STEP;
    if (unlikely(!wf_park_polling(w, &c->lock_, wanted)))
        stop_polling(c, wanted, &waiter);
}

static inline int wait_for(weft_counter *c, int64_t at_most, int64_t deadline, const char *call)
{
    struct worker *w = current_worker();
    if (counter_has_reached(c, at_most)) {
        pass_wait(w, deadline);
        return 0;
    }
    if (deadline == WEFT_FOREVER) {
        wf_counter_park(w, c, at_most, call);
        return 0;
    }
    if (deadline_has_passed(deadline))
        return weft_counter_value(c) <= at_most ? 0 : -ETIMEDOUT;
    return park_in_heap(w, c, at_most, deadline, call);
}

int wf_counter_wait(weft_counter *c, int64_t at_most, int64_t deadline, const char *call)
{
    int result = wait_for(c, at_most, deadline, call);
    if (result == 0)
        note(EVENT_REACH, (uintptr_t)c, at_most);
    return result;
}

int weft_wait_until(weft_counter *c, int64_t at_most, int64_t deadline)
{
    return wf_counter_wait(c, at_most, deadline, "weft_wait_until");
}
