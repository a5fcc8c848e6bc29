#include "sched/worker.h"

#include "sched/choose.h"
#include "sched/fiber.h"
#include "sched/idle.h"
#include "sched/inbox.h"
#include "sched/job.h"
#include "sched/search.h"

#ifdef WEFT_HAS_INLINE_WORKER_
/* `used`: only assembly reads it, in programs too. */
__attribute__((used, visibility("default"),
               tls_model("initial-exec"))) _Thread_local struct worker *weft_thread_worker_;
#else
DEFINE_FAST_LOCAL(struct worker *, weft_thread_worker_);

/* The empty assembly keeps the compiler from deducing that this always returns the same. */
NOINLINE weft_worker_ *weft_worker_now_(void)
{
    __asm__ volatile("" ::: "memory");
    return (weft_worker_ *)FAST_LOCAL(weft_thread_worker_);
}
#endif

static _Thread_local bool in_main_idle;

void wf_worker_forget(void)
{
    FAST_LOCAL(weft_thread_worker_) = NULL;
}

NOINLINE int *weft_errno_location(void)
{
    __asm__ volatile("" ::: "memory");
    return wf_errno_location();
}

bool weft_is_main_thread(void)
{
    const struct worker *w = current_worker();
    return w ? w->is_main : in_main_idle;
}

/* ---- On a fiber ---- */

struct fiber *wf_worker_new_fiber(struct worker *w)
{
    tally_shared_write(w);
    struct weft_scheduler *s = w->scheduler;
    struct fiber *fiber = s->services->make_fiber(s, false, wf_worker_loop);
    if (!fiber)
        s->services->out_of_stacks(s);
    return fiber;
}

/* Waits for the last worker to leave `fiber`. Returns false if it belongs elsewhere. */
static bool admit(struct worker *w, struct fiber *fiber)
{
    for (unsigned steps = 0; !fiber_is_vacant(fiber);)
        wf_back_off(&steps);
    if (may_run_on(fiber->job, w))
        return true;
    wf_post_fiber(w->scheduler, fiber);
    return false;
}

/* Searches, unless `found` is something. The worker may count as a searcher already. */
static NOINLINE struct choice look_for_work(struct worker *w, struct choice found)
{
    if (is_chosen(found) || is_chosen(found = wf_search(w))) {
        wf_idle_end_search(w);
        offer_polled(w);
    }
    return found;
}

/* Runs jobs on this stack until there is a fiber to switch to. */
static ALWAYS_INLINE struct fiber *run_jobs(struct worker *w)
{
    struct choice next = w->handed;
    if (!is_chosen(next) && !is_chosen(next = look_for_work(w, choose(w))))
        return &w->native;
    for (;; next = choose(w)) {
        if (!is_chosen(next) && !is_chosen(next = look_for_work(w, next)))
            return &w->native;
        if (next.task)
            w = unlikely(w->fairness.newcomer_is_next) ? wf_run_newcomer(w, next.task)
                                                       : wf_run(w, next.task);
        else if (admit(w, next.fiber))
            return next.fiber;
    }
}

void wf_worker_loop(void *fiber)
{
    struct fiber *self = fiber;
    self->worker->scheduler->services->first_arrival(self);
    for (struct worker *w = fiber_arrive(self);;) {
        struct fiber *next = run_jobs(w);
        w = self->worker;
        pool_give(w->scheduler->spares, w->spares, &self->spare);
        w = fiber_switch(w, next);
    }
}

/* ---- On the thread's own stack ---- */

static void call_main_idle(struct worker *w)
{
    wf_idle_end_search(w);
    FAST_LOCAL(weft_thread_worker_) = NULL;
    in_main_idle = true;
    w->scheduler->config.main_idle(w->scheduler->config.main_idle_arg);
    in_main_idle = false;
    FAST_LOCAL(weft_thread_worker_) = w;
}

/* Between two searches. `*idle_call_due` paces main_idle while workers spin. */
static void rest(struct worker *w, int64_t *idle_call_due)
{
    struct weft_scheduler *s = w->scheduler;
    bool pumps = w->is_main && s->config.main_idle && !load_relaxed(&s->draining);
    bool spins = workers_spin(s);
    int64_t began = wf_now();
    int64_t limit;
    do {
        limit = s->services->trim(s, w->index);
        if (pumps && (!spins || began >= *idle_call_due)) {
            call_main_idle(w);
            if (__builtin_add_overflow(wf_now(), s->config.main_idle_period_ns, idle_call_due))
                *idle_call_due = WEFT_FOREVER;
        }
        if (spins)
            return;
    } while (!wf_idle_sleep(w, pumps && *idle_call_due < limit ? *idle_call_due : limit));
    wf_search_learn(w, wf_now() - began);
}

void wf_worker_serve(struct worker *w, struct fiber *first)
{
    unsigned changes = wf_thread_enter(w->signal_stack);
    struct wf_carried callers;
    wf_carrier_bind(&w->carrier);
    w->fiber = &w->native;
    w->scheduler->services->adopt_thread(&w->native);
    FAST_LOCAL(weft_thread_worker_) = w;

    wf_search_learn(w, 0);
    set_level(w, LEVEL_NORMAL);
    set_duty(w, DUTY_LOOK, true); /* what it may run depends on the thread */
    int64_t idle_call_due = 0;
    while (first || !load_relaxed(&w->sleep.dismissed)) {
        w->handed = NO_CHOICE;
        wf_carried_save(&w->carrier, &callers);
        fiber_switch(w, first ? first : worker_spare_fiber(w));
        wf_carried_restore(&w->carrier, &callers);
        first = NULL;
        if (!load_relaxed(&w->sleep.dismissed))
            rest(w, &idle_call_due);
    }
    wf_give_up_fibers(w);

    FAST_LOCAL(weft_thread_worker_) = NULL;
    w->scheduler->services->release_thread(&w->native);
    wf_thread_leave(changes);
}
