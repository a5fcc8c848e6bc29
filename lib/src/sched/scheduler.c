/* A scheduler's life: create, run, stop, destroy. */
#include <stdlib.h>
#include <string.h>

#include "os/fatal.h"
#include "sched/fiber.h"
#include "sched/idle.h"
#include "sched/job.h"
#include "sched/life.h"
#include "sched/placement.h"
#include "sched/process.h"
#include "sched/seat.h"
#include "sched/worker.h"

#define DEFAULT_MAIN_IDLE_PERIOD_NS 1000000

/* ---- Creating ---- */

static void apply(struct weft_scheduler *s, const weft_config *config)
{
    s->main_idle = config->main_idle;
    s->main_idle_arg = config->main_idle_arg;
    s->main_idle_period =
        config->main_idle_period_ns ? config->main_idle_period_ns : DEFAULT_MAIN_IDLE_PERIOD_NS;
    s->handles_overflow = !config->no_overflow_handler;
}

/* One mapping holds the workers, then their signal stacks. */
static size_t size_of_workers(const struct weft_scheduler *s)
{
    return (size_t)s->worker_count * (sizeof(struct worker) + SIGNAL_STACK_SIZE);
}

static void init_worker(struct weft_scheduler *s, int index)
{
    struct worker *w = &s->workers[index];
    w->scheduler = s;
    w->index = (int16_t)index;
    wf_modes_get(&w->carrier.start);
    w->alone = s->worker_count == 1;
    w->habits.random = (uint32_t)index * 2654435761U;
    w->fairness.suspect = index;
    w->timers.earliest = WEFT_FOREVER;
    for (int level = 0; level < LEVELS; level++)
        for (int kind = 0; kind < RING_KINDS; kind++)
            w->ends[level][kind].ring = &w->shelves[level][kind].ring;
    if (s->handles_overflow)
        w->signal_stack = (char *)&s->workers[s->worker_count] + (size_t)index * SIGNAL_STACK_SIZE;
    w->near_count = wf_placement_near(&s->placement, index, w->near, NEAR_WORKERS);
}

static void worker_thread(void *worker)
{
    wf_worker_serve(worker, NULL);
}

static void stand_in(void *scheduler)
{
    struct worker *w = ((struct weft_scheduler *)scheduler)->workers;
    wf_idle_occupy(w);
    wf_worker_serve(w, NULL);
    wf_idle_vacate(w);
}

static void dismiss_stand_in(void *scheduler)
{
    struct weft_scheduler *s = scheduler;
    store_relaxed(&s->workers[0].dismissed, true);
    fetch_or(&s->attention, ATTEND_DISMISSAL);
    wf_idle_wake(&s->workers[0], false);
}

static void forget_dismissal(void *scheduler)
{
    struct weft_scheduler *s = scheduler;
    store_relaxed(&s->workers[0].dismissed, false);
    if (attention_of(s) & ATTEND_DISMISSAL)
        fetch_and(&s->attention, ~(unsigned)ATTEND_DISMISSAL);
}

static int64_t trim_vacant(void *scheduler)
{
    struct weft_scheduler *s = scheduler;
    return s->services->trim(s, 0);
}

static int64_t trim_due_vacant(void *scheduler)
{
    struct weft_scheduler *s = scheduler;
    return s->services->trim_due(s, 0);
}

static const struct seat_calls seat_calls = {stand_in, dismiss_stand_in, forget_dismissal,
                                             trim_vacant, trim_due_vacant};

static bool take_seat(struct weft_scheduler *s)
{
    if (!wf_seat_take(&s->seat))
        return false;
    wf_idle_occupy(&s->workers[0]);
    s->workers[0].is_main = true;
    return true;
}

static void leave_seat(struct weft_scheduler *s)
{
    s->workers[0].is_main = false;
    wf_idle_vacate(&s->workers[0]);
    wf_seat_leave(&s->seat);
}

int wf_scheduler_create(weft_scheduler **out, const weft_config *config,
                        const struct services *services, const struct parts *parts)
{
    struct weft_scheduler *s = *out = wf_allocate_aligned(_Alignof(weft_scheduler), sizeof *s);
    if (!s)
        return -ENOMEM;
    memset(s, 0, sizeof *s);
    s->parts = *parts;
    s->services = services;
    apply(s, config);
    wf_process_adopt(s);
    int error = wf_placement_init(&s->placement, config->workers, config->pin);
    if (error)
        return error;
    s->worker_count = s->placement.worker_count;
    s->crowded = s->placement.crowded;
    s->workers = wf_map(size_of_workers(s));
    if (!s->workers)
        return -ENOMEM;
    services->adopt_memory(s->workers, size_of_workers(s));
    for (int i = 0; i < s->worker_count; i++)
        init_worker(s, i);
    return 0;
}

int wf_scheduler_start(weft_scheduler *s)
{
    s->spare_fibers = s->services->shared_spares(s);
    for (int i = 0; i < s->worker_count; i++) {
        struct fiber *fiber = s->services->make_fiber(s, false, wf_worker_loop);
        if (!fiber)
            return -ENOMEM;
        s->workers[i].spare_fibers = s->services->own_spares(s, i);
        spares_push(s->workers[i].spare_fibers, &fiber->spare);
    }
    wf_idle_init(s);
    int error = 0;
    for (int i = 1; i < s->worker_count && !error; i++)
        error = wf_placement_start(&s->placement, i, &s->workers[i].thread, worker_thread,
                                   &s->workers[i]);
    return error ? error : wf_seat_open(&s->seat, &s->placement, &seat_calls, s);
}

static void free_queues(struct weft_scheduler *s)
{
    for (int level = 0; level < LEVELS; level++) {
        wf_queue_free(&s->for_any.woken[level]);
        wf_queue_free(&s->for_any.jobs[level]);
        wf_queue_free(&s->for_main.woken[level]);
        wf_queue_free(&s->for_main.jobs[level]);
        if (level != LEVEL_NORMAL && !(attention_of(s) & ATTEND_PRIORITIES))
            continue; /* leaves their pages untouched */
        for (int i = 0; i < s->worker_count; i++) {
            wf_queue_free(&s->workers[i].mail[level]);
            for (int kind = 0; kind < RING_KINDS; kind++)
                wf_queue_free(&s->workers[i].shelves[level][kind].backlog);
        }
    }
}

void wf_scheduler_halt(weft_scheduler *s)
{
    for (int i = 1; s->workers && i < s->worker_count && s->workers[i].thread; i++) {
        store_relaxed(&s->workers[i].dismissed, true);
        wf_idle_wake(&s->workers[i], false);
    }
    for (int i = 1; s->workers && i < s->worker_count && s->workers[i].thread; i++)
        wf_thread_join(s->workers[i].thread);
    wf_seat_close(&s->seat);
}

void wf_scheduler_free(weft_scheduler *s)
{
    for (unsigned steps = 0; load_acquire(&s->visitors) > 0;)
        wf_back_off(&steps);
    if (s->workers) {
        free_queues(s);
        s->services->release_memory(s->workers, size_of_workers(s));
        wf_unmap(s->workers, size_of_workers(s));
    }
    wf_placement_free(&s->placement);
    wf_free_aligned(s);
}

/* ---- Running ---- */

static void run_roots(void *fiber)
{
    struct fiber *self = fiber;
    self->worker->scheduler->services->first_arrival(self);
    for (struct worker *w = fiber_arrive(self);; w = fiber_switch(w, &w->native)) {
        const struct root *root = &w->scheduler->root;
        const struct task task = {
            .kind = TASK_JOB,
            .level = LEVEL_NORMAL,
            .flags = WEFT_JOB_MAIN_THREAD,
            .job = {root->fn, root->arg, "root"},
        };
        w = wf_run(w, &task);
        if (wf_predates_fork(w->scheduler))
            wf_fatal_after_fork();
        store_relaxed(&w->dismissed, true);
    }
}

static void serve_as_main(struct weft_scheduler *s, struct fiber *first)
{
    wf_placement_bind_caller(&s->placement);
    wf_idle_end_search(&s->workers[0]);
    wf_worker_serve(&s->workers[0], first);
    wf_placement_restore_caller(&s->placement);
}

static void refuse_in_job(const char *call)
{
    if (current_worker())
        wf_fatal("%s: called from a job, whose worker it would hold up", call);
}

int weft_run(weft_scheduler *s, weft_fn *root, void *arg)
{
    refuse_in_job("weft_run");
    if (!s || !root)
        return -EINVAL;
    if (wf_predates_fork(s))
        return -ECHILD;
    if (weft_stopping(s))
        return -ECANCELED;
    wf_notice_cxx_libraries();
    if (!take_seat(s))
        return -EBUSY;
    struct fiber *fiber =
        s->root.fiber ? s->root.fiber : s->services->make_fiber(s, true, run_roots);
    if (fiber) {
        store_relaxed(&s->root.fiber, fiber);
        s->root.fn = root;
        s->root.arg = arg;
        serve_as_main(s, fiber);
    }
    int result = !fiber ? -ENOMEM : weft_stopping(s) ? -ECANCELED : 0;
    leave_seat(s);
    return result;
}

void wf_scheduler_drain(weft_scheduler *s)
{
    refuse_in_job("weft_destroy");
    if (!take_seat(s))
        wf_fatal("weft_destroy: a thread is still inside weft_run");
    wf_idle_drain(s);
    serve_as_main(s, NULL);
}

void weft_stop(weft_scheduler *s)
{
    fetch_or(&s->attention, ATTEND_STOP);
}

void weft_quit(weft_scheduler *s)
{
    store_release(&s->quitting, true);
}

bool weft_stopping(const weft_scheduler *s)
{
    return load_acquire(&s->quitting) || load_acquire(&s->attention) & ATTEND_STOP;
}

bool weft_discarding(void)
{
    const struct worker *w = current_worker();
    return w && attention_of(w->scheduler) & ATTEND_STOP;
}

void weft_set_spin(weft_scheduler *s, bool on)
{
    if (wf_predates_fork(s))
        wf_fatal_after_fork();
    store_relaxed(&s->spin, on);
    if (on)
        wf_idle_wake_all(s);
}

void wf_scheduler_count(const weft_scheduler *s, weft_stats *out)
{
    *out = (weft_stats){
        .peak_searchers = (uint64_t)load_relaxed(&s->idle.peak_searchers),
    };
    uint64_t resumptions = 0;
    for (int i = 0; i < s->worker_count; i++) {
        const struct tally *tally = &s->workers[i].tally;
        out->jobs += tally_read(&tally->jobs);
        out->discarded += tally_read(&tally->discarded);
        out->steals += tally_read(&tally->steals);
        out->near_steals += tally_read(&tally->near_steals);
        out->suspensions += tally_read(&tally->suspensions);
        out->sleeps += tally_read(&tally->sleeps);
        out->shared_writes += tally_read(&tally->shared_writes);
        resumptions += tally_read(&tally->resumptions);
    }
    out->live_fibers = out->suspensions > resumptions ? out->suspensions - resumptions : 0;
}
