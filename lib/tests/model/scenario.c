#include "scenario.h"

#include <stdlib.h>

struct world world;

int between(int low, int high)
{
    return low + model_random(high - low + 1);
}

void dawdle(void)
{
    int draw = model_random(8);
    if (draw == 0)
        model_compute(model_random(3 * MILLISECOND));
    else if (draw < 5)
        model_compute(model_random(12 * MICROSECOND));
}

int64_t near_deadline(void)
{
    return weft_now() + model_random(12 * MICROSECOND);
}

/* ---- Schedulers and jobs ---- */

weft_scheduler *create_with(weft_config config)
{
    config.no_overflow_handler = true;
    weft_scheduler *scheduler = NULL;
    EXPECT(weft_create(&scheduler, &config) == 0);
    return scheduler;
}

void create(int workers)
{
    world.workers = workers;
    world.mixed_priorities = model_random(4) == 0;
    world.scheduler = create_with((weft_config){.workers = workers});
    dawdle();
}

void run_root_as_is(int workers, weft_fn *root)
{
    create(workers);
    EXPECT(weft_run(world.scheduler, root, NULL) == 0);
    weft_destroy(world.scheduler);
}

static void hold_worker(void *unused)
{
    (void)unused;
    model_mark(MARK_HELD);
    model_await(MARK_RELEASED, 1);
}

void hold_other_workers(void)
{
    for (int i = 1; i < world.workers; i++)
        weft_kick(&(weft_job){.fn = hold_worker}, NULL);
    model_await(MARK_HELD, world.workers - 1);
}

void join_a_few_times(void)
{
    for (int joins = between(0, 3 * model_tuning.lease_steps); joins > 0; joins--)
        weft_join(do_nothing, NULL, do_nothing, NULL);
}

static weft_fn *real_root;

static void go_private_first(void *arg)
{
    hold_other_workers();
    join_a_few_times();
    model_mark(MARK_RELEASED);
    if (model_random(2)) {
        model_compute(model_random(4 * MICROSECOND));
        join_a_few_times();
    }
    real_root(arg);
}

void run_root(int workers, weft_fn *root)
{
    real_root = root;
    run_root_as_is(workers, model_random(3) ? go_private_first : root);
}

void *as_arg(int index)
{
    return (void *)(intptr_t)index;
}

weft_job job_of(weft_fn *fn, int index)
{
    return (weft_job){
        .fn = fn,
        .arg = as_arg(index),
        .priority = world.mixed_priorities ? between(WEFT_PRIORITY_LOW, WEFT_PRIORITY_HIGH) : 0,
    };
}

int index_of(const void *arg)
{
    return (int)(intptr_t)arg;
}

void kick(weft_fn *fn, int index)
{
    weft_job job = job_of(fn, index);
    weft_kick(&job, &world.done);
}

static void submit_to(weft_scheduler *scheduler, weft_fn *fn, int index, unsigned flags)
{
    weft_job job = job_of(fn, index);
    job.flags = flags;
    EXPECT(weft_submit(scheduler, &job, &world.done) == 0);
}

void submit(weft_fn *fn, int index, unsigned flags)
{
    submit_to(world.scheduler, fn, index, flags);
}

void do_nothing(void *unused)
{
    (void)unused;
}

void pass_by(void *unused)
{
    (void)unused;
    model_mark(MARK_REACHED);
}

void meet(void *unused)
{
    pass_by(unused);
    model_await(MARK_REACHED, world.count);
}

void count_run(void *index)
{
    world.runs[index_of(index)]++;
}

void expect_each_ran_once(int count)
{
    for (int i = 0; i < count; i++)
        EXPECT(world.runs[i] == 1);
}

/* ---- Parties ---- */

struct wf_thread *start_thread(weft_fn *fn, int index)
{
    struct wf_thread *thread = NULL;
    EXPECT(wf_thread_start(&thread, "party", fn, as_arg(index)) == 0);
    return thread;
}

static void await_jobs(void *unused)
{
    (void)unused;
    weft_wait(&world.done, 0);
}

void run_parties(int count, weft_fn *fn)
{
    create(between(1, 3));
    weft_scheduler *second = NULL;
    struct wf_thread *threads[MOST_JOBS];
    int thread_count = 0;
    for (int i = 0; i < count; i++) {
        int draw = model_random(10);
        if (draw < 2) {
            threads[thread_count++] = start_thread(fn, i);
        } else if (draw == 2) {
            second = second ? second : create_with((weft_config){.workers = between(1, 2)});
            submit_to(second, fn, i, 0);
        } else {
            submit(fn, i, draw == 3 ? WEFT_JOB_STICKY : draw == 4 ? WEFT_JOB_MAIN_THREAD : 0);
        }
    }
    EXPECT(weft_run(world.scheduler, await_jobs, NULL) == 0);
    /* A party that woke the last job may still be inside that call. */
    weft_destroy(world.scheduler);
    weft_destroy(second);
    while (thread_count > 0)
        wf_thread_join(threads[--thread_count]);
}

/* ---- Gates ---- */

struct gate *gate_create(int waiters)
{
    struct gate *gate = calloc(1, sizeof *gate);
    EXPECT(gate);
    gate->kind = model_random(GATE_KINDS);
    gate->waiters = waiters;
    gate->progress = &world.progress[world.gate_count++];
    if (gate->kind == GATE_CHANNEL)
        EXPECT(weft_channel_create(&gate->channel, 1, 0) == 0);
    return gate;
}

void gate_free(struct gate *gate)
{
    weft_channel_destroy(gate->channel);
    gate->progress->value_ = 0; /* as good as freeing it */
    free(gate);
}

void gate_open(struct gate *gate)
{
    if (gate->kind == GATE_COND)
        weft_mutex_lock(&gate->mutex);
    gate->open = true;
    switch (gate->kind) {
    case GATE_COUNTER:
        weft_counter_add(&gate->counter, -1);
        break;
    case GATE_EVENT:
        weft_event_set(&gate->event);
        break;
    case GATE_SEMAPHORE:
        weft_semaphore_release(&gate->semaphore, gate->waiters);
        break;
    case GATE_COND:
        (gate->waiters == 1 ? weft_cond_signal : weft_cond_broadcast)(&gate->cond);
        weft_mutex_unlock(&gate->mutex);
        break;
    case GATE_PROGRESS:
        weft_progress_set(gate->progress, 1);
        break;
    default:
        weft_channel_close(gate->channel);
    }
}

static int wait_on_cond(struct gate *gate, int64_t deadline)
{
    int result = 0;
    weft_mutex_lock(&gate->mutex);
    while (!gate->open && result == 0)
        result = weft_cond_wait_until(&gate->cond, &gate->mutex, deadline);
    weft_mutex_unlock(&gate->mutex);
    return result;
}

int await_progress(weft_progress *p, uint64_t n, int64_t deadline)
{
    if (deadline != WEFT_FOREVER)
        return weft_progress_wait_until(p, n, deadline);
    weft_progress_wait(p, n);
    return 0;
}

static int wait_at(struct gate *gate, int64_t deadline)
{
    char item;
    switch (gate->kind) {
    case GATE_COUNTER:
        return weft_wait_until(&gate->counter, -1, deadline);
    case GATE_EVENT:
        return weft_event_wait_until(&gate->event, deadline);
    case GATE_SEMAPHORE:
        return weft_semaphore_acquire_until(&gate->semaphore, deadline);
    case GATE_COND:
        return wait_on_cond(gate, deadline);
    case GATE_PROGRESS:
        return await_progress(gate->progress, 1, deadline);
    default:
        return weft_channel_receive_until(gate->channel, &item, deadline);
    }
}

void gate_pass(struct gate *gate)
{
    int error = errno = between(1000, 2000);
    for (;;) {
        int64_t deadline = !gate->untimed && model_random(4) == 0 ? near_deadline() : WEFT_FOREVER;
        if (wait_at(gate, deadline) != -ETIMEDOUT)
            break;
        EXPECT(weft_now() >= deadline);
    }
    EXPECT(gate->open && errno == error);
}
