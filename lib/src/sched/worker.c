#include "sched/worker.h"

#include "sched/choose.h"
#include "sched/fiber.h"
#include "sched/job.h"
#include "sched/search.h"

/* `used`: on x86-64 only assembly reads it. */
__attribute__((used)) _Thread_local struct worker *wf_worker;
static _Thread_local bool in_main_idle;

/* The empty assembly keeps the compiler from deducing that these always return the same. */
NOINLINE struct worker *wf_read_worker(void)
{
    __asm__ volatile("" ::: "memory");
    return wf_worker;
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
    wf_ready_post_fiber(w->scheduler, fiber);
    return false;
}

/* Runs jobs on this stack until there is a fiber to switch to. */
static ALWAYS_INLINE struct fiber *run_jobs(struct worker *w)
{
    for (const struct task *task = w->handed;; task = choose(w, LEVEL_LOW)) {
        if (!task && !(task = wf_search(w)))
            return &w->native;
        if (task->kind != TASK_RESUME)
            w = unlikely(w->fairness.trial_is_next) ? wf_run_trial(w, task) : wf_run(w, task);
        else if (admit(w, task->fiber))
            return task->fiber;
    }
}

void wf_worker_loop(void *fiber)
{
    struct fiber *self = fiber;
    self->worker->scheduler->services->first_arrival(self);
    for (struct worker *w = fiber_arrive(self);;) {
        struct fiber *next = run_jobs(w);
        w = self->worker;
        pool_give(w->scheduler->spare_fibers, w->spare_fibers, &self->spare);
        w = fiber_switch(w, next);
    }
}

/* ---- On the thread's own stack ---- */

static void call_main_idle(struct worker *w)
{
    wf_idle_end_search(w);
    wf_worker = NULL;
    in_main_idle = true;
    w->scheduler->main_idle(w->scheduler->main_idle_arg);
    in_main_idle = false;
    wf_worker = w;
}

/* Between two searches. `*idle_call_due` paces main_idle while workers spin. */
static void rest(struct worker *w, int64_t *idle_call_due)
{
    struct weft_scheduler *s = w->scheduler;
    bool pumps = w->is_main && s->main_idle && !load_relaxed(&s->draining);
    bool spins = workers_spin(s);
    int64_t began = wf_now();
    int64_t limit;
    do {
        limit = s->services->trim(s, w->index);
        if (pumps && (!spins || began >= *idle_call_due)) {
            call_main_idle(w);
            if (__builtin_add_overflow(wf_now(), s->main_idle_period, idle_call_due))
                *idle_call_due = WEFT_FOREVER;
        }
        if (spins)
            return;
        wf_watch_evict(w, w->watch.tail);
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
    wf_worker = w;

    wf_search_learn(w, 0);
    int64_t idle_call_due = 0;
    while (first || !load_relaxed(&w->dismissed)) {
        w->handed = NULL;
        wf_carried_save(&w->carrier, &callers);
        fiber_switch(w, first ? first : worker_spare_fiber(w));
        wf_carried_restore(&w->carrier, &callers);
        first = NULL;
        if (!load_relaxed(&w->dismissed))
            rest(w, &idle_call_due);
    }
    wf_watch_evict(w, w->watch.tail);

    wf_worker = NULL;
    w->scheduler->services->release_thread(&w->native);
    wf_thread_leave(changes);
}
