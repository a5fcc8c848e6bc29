#include "sched/park.h"

#include "sched/choose.h"
#include "sched/fiber.h"
#include "sched/idle.h"
#include "sched/inbox.h"
#include "sched/search.h"
#include "sched/steal.h"
#include "sched/timer.h"
#include "sched/worker.h"

/* ---- Jobs ---- */

/* Leaves the calling job for `next`, which may be no choice. Nothing before this changes errno. */
static ALWAYS_INLINE struct worker *switch_away(struct worker *w, struct choice next)
{
    struct wf_carried carried;
    wf_carried_save(&w->carrier, &carried);
    observe(w, EVENT_SUSPEND, NULL);
    tally_add(&w->tally.suspensions, 1);
    struct fiber *to = next.fiber;
    if (unlikely(!to || !fiber_is_vacant(to) || !may_run_on(to->job, w))) {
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

/* `next` is what the short way of choosing has found, if it was tried. Returns the worker
 * that the job is then on, or NULL if it never left. */
static NOINLINE struct worker *suspend_slowly(struct worker *w, struct choice next, bool polls)
{
    int error = *carrier_errno(&w->carrier);
    if (!is_chosen(next) && !is_chosen(next = choose(w)) && !load_relaxed(&w->scheduler->observed))
        next = wf_search_briefly(w);
    if (has_duty(w, DUTY_SHARING))
        lease_step(w);
    bool goes_on = next.fiber && next.fiber == w->fiber && may_run_on(w->fiber->job, w);
    w->search.waits_ended += goes_on;
    if (goes_on)
        note(EVENT_TAKE, (uintptr_t)w->fiber->waiter, 1);
    if (polls && is_chosen(next) && !goes_on)
        offer_polled(w);
    *carrier_errno(&w->carrier) = error;
    return goes_on ? NULL : switch_away(w, next);
}

void wf_suspend(struct worker *w)
{
    publish(w);
    note_parking(w);
    if (w->front.duties == DUTY_WOKEN && choice_is_routine(w)) {
        struct choice next = {.fiber = take_woken_routinely(w)};
        if (likely(next.fiber && next.fiber != w->fiber))
            switch_away(w, next);
        else
            suspend_slowly(w, next, false);
        return;
    }
    suspend_slowly(w, NO_CHOICE, false);
}

static NOINLINE struct worker *poll_slowly(struct worker *w, const uint64_t *word, uint64_t wanted)
{
    if (!may_poll(w))
        return NULL;
    publish(w);
    note_parking(w);
    bool latched = own_state_enter(w);
    polled_add(w, word, wanted);
    own_state_leave(w, latched);
    return suspend_slowly(w, NO_CHOICE, true);
}

/* The usual wait: a worker with only polled fibers, one of which can go on. */
static ALWAYS_INLINE struct fiber *rotate_polled(struct worker *w, const uint64_t *word,
                                                 uint64_t wanted)
{
    struct fiber *next = NULL;
    if ((w->front.duties | DUTY_SHARING) != (DUTY_POLLING | DUTY_SHARING) || !deque_is_empty(w) ||
        !may_run_on(w->fiber->job, w) || load_relaxed(&w->fairness.newcomer) == w->fiber ||
        !choice_is_routine(w))
        return NULL;
    bool latched = own_state_enter(w);
    if ((next = polled_take(w))) {
        polled_add(w, word, wanted);
        __builtin_prefetch(polled_at(&w->ready, w->ready.head)->word);
    }
    own_state_leave(w, latched);
    if (unlikely(latched) && next) {
        wf_offer_polled(w);
        lease_step(w);
    }
    return next;
}

bool wf_park_polling(struct worker *w, const uint64_t *word, uint64_t wanted)
{
    struct choice next = {.fiber = rotate_polled(w, word, wanted)};
    w = likely(next.fiber) ? switch_away(w, next) : poll_slowly(w, word, wanted);
    if (likely(load_acquire(word) >= wanted))
        return true;
    if (w)
        tally_add(&w->tally.evictions, 1);
    return false;
}

/* ---- Boundaries ---- */

/* Leaves the calling job in a list, for `next`. */
static ALWAYS_INLINE struct worker *step_aside(struct worker *w, struct choice next,
                                               enum list_kind kind, int error)
{
    if (kind == LIST_PAUSED)
        note(EVENT_PAUSE, 0, 0);
    publish(w);
    w->fiber->waiter = NULL;
    make_ready(w, w->fiber, kind);
    *carrier_errno(&w->carrier) = error;
    return switch_away(w, next);
}

struct worker *wf_give_way(struct worker *w)
{
    if (!(load_relaxed(&w->front.bell) | (w->front.duties & ~(unsigned)DUTY_SHARING)))
        return w;
    int error = *carrier_errno(&w->carrier);
    struct choice next = wf_choose_interruption(w);
    if (is_chosen(next) || load_relaxed(&w->sleep.dismissed))
        return step_aside(w, next, LIST_PAUSED, error);
    *carrier_errno(&w->carrier) = error;
    return w;
}

void weft_yield(void)
{
    struct worker *w = worker_of_job("weft_yield");
    int error = *carrier_errno(&w->carrier);
    enum level level = w->level;
    publish(w);
    note_parking(w);
    struct choice next = NO_CHOICE;
    /* Jobs that only yield to each other need no careful choice. */
    if (w->front.duties == 0 && !has_own_work(w) && choice_is_routine(w)) {
        bool latched = own_state_enter(w);
        next.fiber = list_take_after(&w->ready.lists[LEVEL_NORMAL][LIST_YIELDED], NULL);
        own_state_leave(w, latched);
    }
    if (likely(next.fiber)) {
        step_aside(w, next, LIST_YIELDED, error);
        return;
    }
    next = wf_choose_carefully(w, level);
    bool dismissed = load_relaxed(&w->sleep.dismissed);
    if (!is_chosen(next) && !dismissed && w->has_peers)
        next = wf_steal(w, wf_victim(w, w->search.yields++), level, REACH_FIBERS);
    if (has_duty(w, DUTY_SHARING))
        lease_step(w);
    if (is_chosen(next) || dismissed)
        step_aside(w, next, LIST_YIELDED, error);
    else
        *carrier_errno(&w->carrier) = error;
}

/* ---- Plain threads ---- */

enum { THREAD_SPINS, THREAD_SLEEPS, THREAD_WOKEN };

static bool block_thread(struct waiter *waiter)
{
    for (int pauses = 0; pauses < THREAD_PAUSES && load_relaxed(&waiter->futex) == THREAD_SPINS;
         pauses++)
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

bool wf_may_poll(const struct worker *w)
{
    return may_poll(w);
}

static void suspend_waiter(struct worker *w, struct waiter *waiter)
{
    if (waiter->polls) {
        if (wf_park_polling(w, &waiter->state, WAITER_WOKEN) ||
            !compare_and_swap(&waiter->state, WAITER_POLLED, WAITER_PARKED))
            return;
        w = waiter->fiber->worker;
    }
    wf_suspend(w);
}

bool wf_park(struct worker *w, struct waiter *waiter)
{
    if (!w)
        return block_thread(waiter);
    if (likely(waiter->timer.key == WEFT_FOREVER)) {
        suspend_waiter(w, waiter);
        return true;
    }
    wf_timer_start(w, waiter);
    suspend_waiter(w, waiter);
    if (load_relaxed(&waiter->claim) == CLAIMED_BY_DEADLINE)
        return false;
    wf_timer_cancel(w, waiter);
    return true;
}

static bool wake_polled(struct waiter *waiter)
{
    return load_acquire(&waiter->state) == WAITER_POLLED &&
           compare_and_swap(&waiter->state, WAITER_POLLED, WAITER_WOKEN);
}

static NOINLINE void wake_from_outside(struct waiter *waiter)
{
    weft_scheduler *s = waiter->scheduler;
    wf_visit_begin(s);
    if (load_relaxed(&s->observed))
        s->services->observe(s, NULL, EVENT_WAKE, waiter);
    if (waiter->wake)
        waiter->wake(NULL, waiter);
    else if (!wake_polled(waiter))
        wf_post_fiber(s, waiter->fiber);
    wf_visit_end(s);
}

void wf_wake(struct worker *w, struct waiter *first)
{
    for (struct waiter *waiter = first, *next; waiter; waiter = next) {
        next = waiter->next_to_wake;
        if (!waiter->scheduler) {
            wake_thread(waiter);
        } else if (!w || w->scheduler != waiter->scheduler) {
            wake_from_outside(waiter);
        } else {
            observe(w, EVENT_WAKE, waiter);
            if (unlikely(waiter->wake))
                waiter->wake(w, waiter);
            else if (!wake_polled(waiter))
                make_ready(w, waiter->fiber, LIST_WOKEN);
        }
    }
}
