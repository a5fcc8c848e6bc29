/* Puts the layers together: a scheduler, and the memory, helpers and observers that serve it. */
#include <string.h>

#include "arch/carried.h"
#include "debug/leaks.h"
#include "debug/observe.h"
#include "debug/tools.h"
#include "memory/locals.h"
#include "memory/overflow.h"
#include "memory/scratch.h"
#include "sched/life.h"
#include "sync/blocking.h"
#include "sync/progress.h"

#define DEFAULT_STACK_SIZE ((size_t)256 << 10)

struct layers {
    OWN_LINES struct reserves reserves;
    OWN_LINES struct helpers helpers;
    OWN_LINES struct observers observers;
    bool handles_overflow;
};

/* ---- Services ---- */

static struct reserves *reserves_of(const weft_scheduler *s)
{
    return parts_of(s)->reserves;
}

static struct fiber *make_fiber(weft_scheduler *s, bool for_root, void (*entry)(void *))
{
    return wf_fiber_create(&reserves_of(s)->stacks, for_root, entry);
}

static void out_of_stacks(weft_scheduler *s)
{
    wf_stacks_exhausted(&reserves_of(s)->stacks);
}

static size_t count_fibers(const weft_scheduler *s)
{
    return load_relaxed(&reserves_of(s)->stacks.count);
}

static struct pool *shared_spares(weft_scheduler *s)
{
    return &reserves_of(s)->stacks.pool;
}

static struct spares *own_spares(weft_scheduler *s, int worker)
{
    return &reserves_of(s)->own[worker].fibers;
}

static int64_t trim(weft_scheduler *s, int worker)
{
    return wf_trim(reserves_of(s), worker);
}

static int64_t trim_due(weft_scheduler *s, int worker)
{
    return wf_trim_due(reserves_of(s), worker);
}

/* A destructor of a local may use scratch, and may move the fiber to another worker. */
static void end_job(struct fiber *fiber)
{
    if (fiber->job->locals)
        wf_locals_destroy(fiber->job);
    if (fiber->job->scratch)
        wf_scratch_release(fiber->worker, fiber->job->scratch);
}

static const struct services services = {
    .make_fiber = make_fiber,
    .out_of_stacks = out_of_stacks,
    .count_fibers = count_fibers,
    .shared_spares = shared_spares,
    .own_spares = own_spares,
    .trim = trim,
    .trim_due = trim_due,
    .end_job = end_job,
    .observe = wf_observe,
    .jump = wf_tools_switch,
    .first_arrival = wf_tools_arrive,
    .adopt_thread = wf_tools_adopt_thread,
    .release_thread = wf_tools_release_thread,
    .adopt_memory = wf_leaks_watch,
    .release_memory = wf_leaks_unwatch,
};

/* ---- Creating and destroying ---- */

static bool is_valid(const weft_config *config)
{
    return config->workers >= 0 && config->workers <= WEFT_MAX_WORKERS &&
           (config->stack_size == 0 || config->stack_size >= WEFT_MIN_STACK_SIZE) &&
           config->stack_size <= WEFT_MAX_STACK_SIZE &&
           config->scratch_size <= WEFT_MAX_SCRATCH_SIZE && config->main_idle_period_ns >= 0;
}

static void after_fork(void)
{
    wf_scheduler_after_fork();
    wf_progress_after_fork();
    wf_debugger_after_fork();
}

static int start(weft_scheduler *s, struct layers *layers, const weft_config *config)
{
    size_t stack_size = config->stack_size ? config->stack_size : DEFAULT_STACK_SIZE;
    size_t scratch_size = config->scratch_size ? config->scratch_size : DEFAULT_SCRATCH_SIZE;
    if (!wf_on_fork(after_fork) ||
        !wf_reserves_init(&layers->reserves, wf_count_workers(s), stack_size, scratch_size))
        return -ENOMEM;
    layers->handles_overflow = !config->no_overflow_handler;
    if (layers->handles_overflow)
        wf_fault_handler_retain(wf_report_overflow);
    if (wf_tools_follow_switches())
        wf_set_annotated(s, true);
    return wf_scheduler_start(s);
}

/* `s` may be NULL. */
static void dismantle(weft_scheduler *s, struct layers *layers)
{
    if (s) {
        wf_scheduler_halt(s);
        wf_helpers_free(&layers->helpers);
        wf_scheduler_free(s);
    }
    wf_observers_free(&layers->observers);
    if (layers->handles_overflow)
        wf_fault_handler_release();
    wf_reserves_free(&layers->reserves);
    wf_free_aligned(layers);
}

int weft_create(weft_scheduler **out, const weft_config *config)
{
    static const weft_config defaults;
    config = config ? config : &defaults;
    wf_tools_check_build();
    wf_notice_cxx_libraries();
    if (!out)
        return -EINVAL;
    *out = NULL;
    if (!is_valid(config))
        return -EINVAL;
    struct layers *layers = wf_allocate_aligned(_Alignof(struct layers), sizeof *layers);
    if (!layers)
        return -ENOMEM;
    memset(layers, 0, sizeof *layers);

    const struct parts parts = {&layers->reserves, &layers->helpers, &layers->observers};
    weft_scheduler *s = NULL;
    int error = wf_scheduler_create(&s, config, &services, &parts);
    if (!error)
        error = start(s, layers, config);
    if (error) {
        dismantle(s, layers);
        return error;
    }
    wf_debugger_add(s);
    *out = s;
    return 0;
}

void weft_destroy(weft_scheduler *s)
{
    if (!s || wf_predates_fork(s))
        return;
    wf_scheduler_drain(s);
    dismantle(s, CONTAINER_OF(reserves_of(s), struct layers, reserves));
}

void weft_get_stats(const weft_scheduler *s, weft_stats *out)
{
    wf_scheduler_count(s, out);
    out->stacks = count_fibers(s);
}
