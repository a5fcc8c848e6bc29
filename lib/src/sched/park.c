#include "sched/choose.h"
#include "sched/fiber.h"
#include "sched/job.h"
#include "sched/steal.h"
#include "sched/timer.h"
#include "sched/worker.h"

/* ---- Jobs ---- */

/* Leaves the calling job for `next`, which may be NULL. */
static ALWAYS_INLINE struct worker *switch_away(struct worker *w, const struct task *next,
                                                int saved_errno)
{
    struct wf_carried carried;
    wf_carried_save(&w->carrier, &carried);
    carried.error = saved_errno;
    observe(w, EVENT_SUSPEND, NULL);
    tally_add(&w->tally.suspensions, 1);
    struct fiber *to = next && next->kind == TASK_RESUME ? next->fiber : NULL;
    if (!to || !fiber_is_vacant(to) || !may_run_on(to->job, w)) {
        /* Anything else takes the worker's loop. Never wait for a fiber here:
         * its worker may be waiting for this one. */
        w->handed = next;
        to = worker_spare_fiber(w);
    }
    w = fiber_switch(w, to);
    tally_add(&w->tally.resumptions, 1);
    observe(w, EVENT_RESUME, NULL);
    wf_carried_restore(&w->carrier, &carried);
    return w;
}

static ALWAYS_INLINE struct worker *suspend(struct worker *w, bool timer_needs_keeper)
{
    int saved_errno = *w->carrier.error;
    const struct task *next = choose(w, LEVEL_LOW);
    if (next && timer_needs_keeper)
        wf_idle_cover_timers(w->scheduler); /* a worker with nothing to do keeps it itself */
    if (next && next->kind == TASK_RESUME && next->fiber == w->fiber &&
        may_run_on(w->fiber->job, w))
        return w;
    return switch_away(w, next, saved_errno);
}

struct worker *wf_suspend(struct worker *w)
{
    return suspend(w, false);
}

void weft_yield(void)
{
    struct worker *w = worker_of_job("weft_yield");
    int saved_errno = *w->carrier.error;
    enum level level = w->fiber->job->level;
    const struct task *next = choose(w, level);
    if (!next && !load_relaxed(&w->dismissed)) {
        next = wf_steal(w, level, false);
        if (!next) {
            w->turns_to_tick--;
            return;
        }
    }
    if (next && next != &w->taken) {
        w->taken = *next; /* the push below may reuse its slot */
        next = &w->taken;
    }
    w->fiber->waiter = NULL;
    ready_resume(w, w->fiber, RING_YIELDED);
    switch_away(w, next, saved_errno);
}

/* ---- Plain threads ---- */

enum { THREAD_SPINS, THREAD_SLEEPS, THREAD_WOKEN };
enum { THREAD_POLLS = 64 };

static bool block_thread(struct waiter *waiter)
{
    for (int polls = 0; polls < THREAD_POLLS && load_relaxed(&waiter->futex) == THREAD_SPINS;
         polls++)
        cpu_relax();
    (void)compare_and_swap(&waiter->futex, THREAD_SPINS, THREAD_SLEEPS);
    for (int64_t deadline = waiter->timer.key; load_acquire(&waiter->futex) != THREAD_WOKEN;) {
        if (deadline_has_passed(deadline)) {
            if (waiter_claim(waiter, CLAIMED_BY_DEADLINE))
                return false;
            deadline = WEFT_FOREVER; /* a waker is on its way */
        }
        wf_futex_wait(&waiter->futex, THREAD_SLEEPS, deadline);
    }
    return true;
}

/* The waiter may be gone by the time of the system call, which uses only the
 * address. Whatever sleeps there by then must tolerate an early return. */
static void wake_thread(struct waiter *waiter)
{
    if (exchange(&waiter->futex, THREAD_WOKEN) == THREAD_SLEEPS)
        wf_futex_wake(&waiter->futex);
}

/* ---- Either ---- */

void wf_watch_waiter(struct worker *w, struct waiter *waiter)
{
    if (!w->alone && watch_accepts(w)) {
        waiter->state = WAITER_WATCHED;
        watch_add(w, &waiter->state, WAITER_WATCHED);
    }
}

bool wf_park(struct worker *w, struct waiter *waiter)
{
    if (!w)
        return block_thread(waiter);
    if (likely(waiter->timer.key == WEFT_FOREVER)) {
        wf_suspend(w);
        return true;
    }
    suspend(w, wf_timer_start(w, waiter));
    if (load_relaxed(&waiter->claim) == CLAIMED_BY_DEADLINE)
        return false;
    wf_timer_cancel(w, waiter);
    return true;
}

static bool wake_watched(struct waiter *waiter)
{
    return load_acquire(&waiter->state) == WAITER_WATCHED &&
           compare_and_swap(&waiter->state, WAITER_WATCHED, WAITER_WOKEN);
}

static void wake_from_outside(struct waiter *waiter)
{
    struct weft_scheduler *s = waiter->scheduler;
    wf_visit_begin(s);
    observe_on(s, NULL, EVENT_WAKE, waiter);
    if (wake_watched(waiter)) {
        fence_after_update(); /* the visitor's fence */
        ready_notify(s, LEVEL_NORMAL);
    } else {
        wf_ready_post_fiber(s, waiter->fiber);
    }
    wf_visit_end(s);
}

void wf_wake(struct worker *w, struct waiter *first)
{
    for (struct waiter *waiter = first, *next; waiter; waiter = next) {
        next = waiter->next_to_wake;
        if (!waiter->fiber) {
            wake_thread(waiter);
        } else if (!w || w->scheduler != waiter->scheduler) {
            wake_from_outside(waiter);
        } else {
            observe(w, EVENT_WAKE, waiter);
            if (wake_watched(waiter))
                ready_notify(w->scheduler, LEVEL_NORMAL);
            else
                ready_resume(w, waiter->fiber, RING_WOKEN);
        }
    }
}
