/* Counters, and events, which are counters that are either 0 or -1. */
#include "counter.h"

#include "fatal.h"
#include "job.h"
#include "observe.h"
#include "ready.h"
#include "watch.h"

void wf_counter_overflow(void)
{
    wf_fatal("weft_counter_add, or a kick: the count overflows int64_t");
}

/* ---- Waking ---- */

static struct waiter *first_waiter(const weft_counter *c)
{
    return CONTAINER_OF(c->waiters_, struct waiter, by_value);
}

static NOINLINE void wake_any(struct worker *w, weft_counter *c, uint64_t stamp)
{
    struct wake_list woken = {0};
    while (c->waiters_ && c->value_ <= ~first_waiter(c)->by_value.key) {
        struct waiter *waiter = first_waiter(c);
        c->waiters_ = wf_heap_remove(c->waiters_, &waiter->by_value);
        waiter_serve(waiter, &woken);
    }
    struct weft_scheduler *seated = c->value_ <= c->watched_value_ ? c->watcher_ : NULL;
    bool visiting = seated && (!w || w->scheduler != seated);
    if (visiting) {
        wf_visit_begin(seated);
        wf_observe_visit(seated, EVENT_SIGNAL, c);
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

void wf_counter_wake(struct worker *w, weft_counter *c, uint64_t stamp)
{
    if (c->waiters_ || !w || c->watcher_ != w->scheduler || attention_of(w->scheduler)) {
        wake_any(w, c, stamp);
        return;
    }
    w->fiber->last_signalled = c;
    c->watcher_ = NULL;
    latch_open_with(&c->lock_, stamp + LATCH_STAMP_STEP);
    ready_notify(w->scheduler, LEVEL_NORMAL);
}

void weft_counter_add(weft_counter *c, int64_t delta)
{
    counter_add(current_worker(), c, delta);
}

/* ---- Waiting ---- */

/* Whoever stored the value has yet to open the latch, and the caller may free it next. */
static inline void let_last_change_finish(const weft_counter *c)
{
    if (unlikely(load_acquire(&c->lock_) == LATCH_CLOSED))
        wf_latch_await_open(&c->lock_);
}

int64_t weft_counter_value(const weft_counter *c)
{
    int64_t value = load_acquire(&c->value_);
    let_last_change_finish(c);
    return value;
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
    struct waiter waiter;
    waiter_init(&waiter, w, call, c, deadline);
    waiter.by_value.key = ~at_most; /* the heap has the least key first */

    uint64_t stamp = latch_close(&c->lock_);
    if (c->value_ <= at_most) {
        latch_open_with(&c->lock_, stamp);
        return 0;
    }
    if (w && deadline == WEFT_FOREVER && !c->watcher_ && watch_accepts(w)) {
        c->watcher_ = w->scheduler;
        c->watched_value_ = at_most;
        watch_add(w, &c->lock_, stamp);
        latch_open_with(&c->lock_, stamp);
        wf_suspend(w, c);
        /* A job in a loop will wait here again, and wake the same job as last time.
         * Both lines may be on another core: fetch them behind its work. */
        prefetch_for_write(c);
        prefetch_for_write(waiter.fiber->last_signalled);
        return 0;
    }
    c->waiters_ = wf_heap_insert(c->waiters_, &waiter.by_value);
    latch_open_with(&c->lock_, stamp);
    return wf_park(w, &waiter) ? 0 : give_up(c, &waiter);
}

static inline bool has_reached(const weft_counter *c, int64_t at_most)
{
    if (load_acquire(&c->value_) > at_most)
        return false;
    let_last_change_finish(c);
    return true;
}

NOINLINE void wf_counter_park(struct worker *w, weft_counter *c, int64_t at_most, const char *call)
{
    park_on(w, c, at_most, WEFT_FOREVER, call);
}

void weft_wait(weft_counter *c, int64_t at_most)
{
    if (has_reached(c, at_most))
        return;
    struct worker *w = current_worker();
    if (w && at_most <= 0 &&
        (ring_may_hold_tasks(&w->ends[LEVEL_NORMAL][RING_JOBS]) || attention_of(w->scheduler)))
        wf_join(w, c, at_most, "weft_wait");
    else
        wf_counter_park(w, c, at_most, "weft_wait");
}

static int wait_until(weft_counter *c, int64_t at_most, int64_t deadline, const char *call)
{
    if (has_reached(c, at_most))
        return 0;
    if (deadline_has_passed(deadline))
        return -ETIMEDOUT;
    return park_on(current_worker(), c, at_most, deadline, call);
}

int weft_wait_until(weft_counter *c, int64_t at_most, int64_t deadline)
{
    return wait_until(c, at_most, deadline, "weft_wait_until");
}

/* ---- Events ---- */

enum { EVENT_IS_SET = -1 };

void weft_event_wait(weft_event *e)
{
    if (!has_reached(&e->state_, EVENT_IS_SET))
        wf_counter_park(current_worker(), &e->state_, EVENT_IS_SET, "weft_event_wait");
}

int weft_event_wait_until(weft_event *e, int64_t deadline)
{
    return wait_until(&e->state_, EVENT_IS_SET, deadline, "weft_event_wait_until");
}

void weft_event_set(weft_event *e)
{
    weft_counter *c = &e->state_;
    uint64_t stamp = latch_close(&c->lock_);
    store_release(&c->value_, EVENT_IS_SET);
    counter_open(current_worker(), c, stamp);
}

void weft_event_reset(weft_event *e)
{
    weft_counter *c = &e->state_;
    uint64_t stamp = latch_close(&c->lock_);
    store_release(&c->value_, 0);
    latch_open_with(&c->lock_, stamp);
}
