/* A scheduler's life: create, run, stop, destroy. */
#include "sched/life.h"

#include <string.h>

#include "base/fence.h"
#include "os/fatal.h"
#include "sched/counter.h"
#include "sched/fiber.h"
#include "sched/idle.h"
#include "sched/inbox.h"
#include "sched/job.h"
#include "sched/monitor.h"
#include "sched/process.h"
#include "sched/search.h"
#include "sched/tasks.h"
#include "sched/worker.h"

#define DEFAULT_MAIN_IDLE_PERIOD_NS 1000000

/* ---- Creating ---- */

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
    w->has_peers = s->worker_count > 1;
    w->level = LEVEL_NORMAL;
    w->front.duties = DUTY_SHARING;
    w->timers.earliest = WEFT_FOREVER;
    if (!s->config.no_overflow_handler)
        w->signal_stack = (char *)&s->workers[s->worker_count] + (size_t)index * SIGNAL_STACK_SIZE;
    wf_tasks_init(w);
    wf_search_init(w);
}

static void announce_thread(const struct worker *w)
{
    const weft_config *config = &w->scheduler->config;
    if (config->worker_start)
        config->worker_start(w->index, config->worker_start_arg);
}

static void worker_thread(void *worker)
{
    announce_thread(worker);
    wf_worker_serve(worker, NULL);
}

static void stand_in(void *scheduler)
{
    struct worker *w = ((struct weft_scheduler *)scheduler)->workers;
    if (!w->scheduler->root.stand_in_has_served)
        announce_thread(w);
    w->scheduler->root.stand_in_has_served = true;
    wf_idle_occupy(w);
    wf_worker_serve(w, NULL);
    wf_idle_vacate(w);
}

static void dismiss_stand_in(void *scheduler)
{
    wf_dismiss(((weft_scheduler *)scheduler)->workers);
}

static void forget_dismissal(void *scheduler)
{
    store_relaxed(&((weft_scheduler *)scheduler)->workers[0].sleep.dismissed, false);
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

static bool take_seat(struct weft_scheduler *s, bool spares_main)
{
    if (!wf_seat_take(&s->seat))
        return false;
    wf_idle_occupy(&s->workers[0]);
    s->workers[0].is_main = true;
    store_relaxed(&s->root.frames_end, WEFT_FOREVER);
    store_relaxed(&s->spares_main, spares_main && s->worker_count > 1);
    return true;
}

static void leave_seat(struct weft_scheduler *s)
{
    s->workers[0].is_main = false;
    int64_t frames_end = s->worker_count > 1 ? wf_now() + FRAME_NS : WEFT_FOREVER;
    store_relaxed(&s->root.frames_end, frames_end);
    wf_idle_vacate(&s->workers[0]); /* passes a full fence */
    wf_monitor_nudge(s, frames_end);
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
    s->config = *config;
    if (!config->main_idle_period_ns)
        s->config.main_idle_period_ns = DEFAULT_MAIN_IDLE_PERIOD_NS;
    wf_process_adopt(s);
    int error = wf_placement_init(&s->placement, config->workers, config->pin);
    if (error)
        return error;
    s->worker_count = s->placement.worker_count;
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
    s->spares = s->services->shared_spares(s);
    for (int i = 0; i < s->worker_count; i++) {
        struct fiber *fiber = s->services->make_fiber(s, false, wf_worker_loop);
        if (!fiber)
            return -ENOMEM;
        s->workers[i].spares = s->services->own_spares(s, i);
        spares_push(s->workers[i].spares, &fiber->spare);
    }
    wf_idle_init(s);
    /* The first call can take milliseconds once there are threads, so no job is to make it. */
    if (wf_has_heavy_fence())
        wf_counter_allow_plain_ends(wf_now());
    int error = wf_monitor_start(s);
    for (int i = 1; i < s->worker_count && !error; i++)
        error = wf_placement_start(&s->placement, i, &s->workers[i].thread, worker_thread,
                                   &s->workers[i]);
    return error ? error : wf_seat_open(&s->seat, &s->placement, &seat_calls, s);
}

void wf_scheduler_halt(weft_scheduler *s)
{
    wf_monitor_stop(s);
    for (int i = 1; s->workers && i < s->worker_count && s->workers[i].thread; i++)
        wf_dismiss(&s->workers[i]);
    for (int i = 1; s->workers && i < s->worker_count && s->workers[i].thread; i++)
        wf_thread_join(s->workers[i].thread);
    wf_seat_close(&s->seat);
}

void wf_scheduler_free(weft_scheduler *s)
{
    wf_await_visitors(s);
    wf_inbox_free(&s->for_any);
    wf_inbox_free(&s->for_main);
    if (s->workers) {
        for (int i = 0; i < s->worker_count; i++)
            wf_tasks_free(&s->workers[i]);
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
            .call = {NULL, root->fn, root->arg},
            .name = "root",
            .flags = WEFT_JOB_MAIN_THREAD,
        };
        w = wf_run(w, &task);
        note(EVENT_GIVE, (uintptr_t)root, 1);
        if (wf_predates_fork(w->scheduler))
            wf_fatal_after_fork();
        store_relaxed(&w->sleep.dismissed, true);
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
    if (!take_seat(s, true))
        return -EBUSY;
    struct fiber *fiber =
        s->root.fiber ? s->root.fiber : s->services->make_fiber(s, true, run_roots);
    if (fiber) {
        store_relaxed(&s->root.fiber, fiber);
        s->root.fn = root;
        s->root.arg = arg;
        note(EVENT_GIVE, SUBJECT(root, arg), 1);
        serve_as_main(s, fiber);
        note(EVENT_TAKE, (uintptr_t)&s->root, 1);
    }
    int result = !fiber ? -ENOMEM : weft_stopping(s) ? -ECANCELED : 0;
    leave_seat(s);
    return result;
}

void wf_scheduler_drain(weft_scheduler *s)
{
    refuse_in_job("weft_destroy");
    if (!take_seat(s, false))
        wf_fatal("weft_destroy: a thread is still inside weft_run");
    wf_idle_drain(s);
    serve_as_main(s, NULL);
}

void weft_stop(weft_scheduler *s)
{
    store_relaxed(&s->stopped, true);
    weft_quit(s);
}

void weft_quit(weft_scheduler *s)
{
    store_release(&s->quitting, true);
}

bool weft_stopping(const weft_scheduler *s)
{
    return load_acquire(&s->quitting);
}

bool weft_discarding(void)
{
    const struct worker *w = current_worker();
    return w && load_relaxed(&w->scheduler->stopped);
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
        .steals = tally_read(&s->monitor.moved),
        .peak_searchers = (uint64_t)load_relaxed(&s->idle.peak_searchers),
        .shared_writes = load_relaxed(&s->visits_begun),
    };
    uint64_t resumptions = 0, evictions = 0;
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
        evictions += tally_read(&tally->evictions);
    }
    out->live_fibers = out->suspensions > resumptions ? out->suspensions - resumptions : 0;
    out->suspensions -= evictions < out->suspensions ? evictions : 0; /* one for each wait */
}
