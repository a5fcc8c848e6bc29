#include "sched/counter.h"

#include "os/fatal.h"
#include "sched/job.h"
#include "sched/ready.h"
#include "sched/watch.h"

void wf_counter_overflow(void)
{
    wf_fatal(
        "weft_counter_add, weft_kick, weft_kick_batch or weft_submit: the count overflows int64_t");
}

/* ---- Waking ---- */

static struct waiter *first_waiter(const weft_counter *c)
{
    return CONTAINER_OF(c->waiters_, struct waiter, by_value);
}

static NOINLINE void wake_any(struct worker *w, weft_counter *c, uint64_t stamp, int64_t count)
{
    struct wake_list woken = {0};
    while (c->waiters_ && count <= ~first_waiter(c)->by_value.key) {
        struct waiter *waiter = first_waiter(c);
        c->waiters_ = wf_heap_remove(c->waiters_, &waiter->by_value);
        waiter_serve(waiter, &woken);
    }
    struct weft_scheduler *seated = count <= c->watched_value_ ? c->watcher_ : NULL;
    bool visiting = seated && (!w || w->scheduler != seated);
    if (visiting) {
        wf_visit_begin(seated);
        observe_on(seated, NULL, EVENT_SIGNAL, c);
    } else if (seated) {
        observe(w, EVENT_SIGNAL, c);
    }
    if (seated) {
        c->watcher_ = NULL;
        stamp += LATCH_STAMP_STEP;
    }
    latch_open_with(&c->lock_, stamp);

    if (visiting)
        fence_full(); /* the visitor's fence */
    if (seated)
        ready_notify(seated, LEVEL_NORMAL);
    if (visiting)
        wf_visit_end(seated);
    wake_all(w, &woken);
}

void wf_counter_wake(struct worker *w, weft_counter *c, uint64_t stamp, int64_t count)
{
    if (c->waiters_ || !w || c->watcher_ != w->scheduler || attention_of(w->scheduler)) {
        wake_any(w, c, stamp, count);
        return;
    }
    const void **signalled = w->fiber->signalled;
    if (signalled[0] != &c->lock_) {
        signalled[1] = signalled[0];
        signalled[0] = &c->lock_;
    }
    c->watcher_ = NULL;
    latch_open_with(&c->lock_, stamp + LATCH_STAMP_STEP);
    ready_notify(w->scheduler, LEVEL_NORMAL);
}

void weft_counter_add(weft_counter *c, int64_t delta)
{
    counter_add(current_worker(), c, delta);
}

/* ---- Waiting ---- */

int64_t weft_counter_value(const weft_counter *c)
{
    uint64_t changes = load_acquire(&c->changes_);
    if (load_relaxed(&c->own_kicks_) == 0) {
        counter_let_change_finish(c);
        return (int64_t)changes;
    }
    /* A kick takes no latch. Once this call has reported one, no later change may miss it. */
    uint64_t *latch = &((weft_counter *)c)->lock_;
    uint64_t stamp = latch_close(latch);
    int64_t count = counter_read(c);
    latch_open_with(latch, stamp);
    return count;
}

bool wf_counter_unseat(struct waiter *waiter, uint64_t stamp)
{
    weft_counter *c = waiter->object;
    uint64_t current = latch_close(&c->lock_);
    if (current == stamp) {
        c->watcher_ = NULL;
        c->waiters_ = wf_heap_insert(c->waiters_, &waiter->by_value);
    }
    latch_open_with(&c->lock_, current);
    return current == stamp;
}

static int give_up(weft_counter *c, struct waiter *waiter)
{
    uint64_t stamp = latch_close(&c->lock_);
    if (!waiter->served)
        c->waiters_ = wf_heap_remove(c->waiters_, &waiter->by_value);
    latch_open_with(&c->lock_, stamp);
    return waiter->served ? 0 : -ETIMEDOUT;
}

static ALWAYS_INLINE int park_on(struct worker *w, weft_counter *c, int64_t at_most,
                                 int64_t deadline, const char *call)
{
    if (w) /* overlaps a likely cache miss with the parking */
        prefetch_for_write(w->watch.likely_next);
    struct waiter waiter;
    waiter_init(&waiter, w, call, c, deadline);
    waiter.by_value.key = ~at_most; /* the heap has the least key first */

    uint64_t stamp = latch_close(&c->lock_);
    if (counter_read(c) <= at_most) {
        latch_open_with(&c->lock_, stamp);
        return 0;
    }
    if (w && deadline == WEFT_FOREVER && !c->watcher_ && watch_accepts(w)) {
        c->watcher_ = w->scheduler;
        c->watched_value_ = at_most;
        watch_add(w, &c->lock_, stamp);
        latch_open_with(&c->lock_, stamp);
        wf_suspend(w);
        /* A job in a loop will wake the same jobs as last time: fetch their lines behind its work.
         */
        prefetch_for_write(waiter.fiber->signalled[0]);
        prefetch_for_write(waiter.fiber->signalled[1]);
        return 0;
    }
    c->waiters_ = wf_heap_insert(c->waiters_, &waiter.by_value);
    latch_open_with(&c->lock_, stamp);
    return wf_park(w, &waiter) ? 0 : give_up(c, &waiter);
}

NOINLINE void wf_counter_park(struct worker *w, weft_counter *c, int64_t at_most, const char *call)
{
    park_on(w, c, at_most, WEFT_FOREVER, call);
}

void weft_wait(weft_counter *c, int64_t at_most)
{
    if (counter_has_reached(c, at_most))
        return;
    struct worker *w = current_worker();
    if (w && at_most <= 0 &&
        (ring_may_hold_tasks(&w->ends[LEVEL_NORMAL][RING_JOBS]) || attention_of(w->scheduler)))
        wf_join(w, c, at_most, "weft_wait");
    else
        wf_counter_park(w, c, at_most, "weft_wait");
}

int wf_counter_wait(weft_counter *c, int64_t at_most, int64_t deadline, const char *call)
{
    if (counter_has_reached(c, at_most))
        return 0;
    if (deadline_has_passed(deadline))
        return weft_counter_value(c) <= at_most ? 0 : -ETIMEDOUT;
    return park_on(current_worker(), c, at_most, deadline, call);
}

int weft_wait_until(weft_counter *c, int64_t at_most, int64_t deadline)
{
    return wf_counter_wait(c, at_most, deadline, "weft_wait_until");
}

void wf_counter_set(weft_counter *c, int64_t count)
{
    uint64_t stamp = latch_close(&c->lock_);
    store_release(&c->changes_, (uint64_t)count);
    counter_open(current_worker(), c, stamp, count);
}

int64_t wf_counter_peek(const weft_counter *c)
{
    return counter_read(c);
}
