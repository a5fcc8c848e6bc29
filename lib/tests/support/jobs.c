#include "jobs.h"

#include <unistd.h>

int workers;
weft_scheduler *scheduler;

/* Not a CHECK: setting up must not count as having checked something. */
#define REQUIRE_OK(call)                                                                           \
    do {                                                                                           \
        int status_ = (call);                                                                      \
        if (status_ != 0)                                                                          \
            check_failed(__FILE__, __LINE__, "%s gave %d", #call, status_);                        \
    } while (0)

void start_scheduler(weft_config config)
{
    if (config.workers == 0)
        config.workers = workers;
    REQUIRE_OK(weft_create(&scheduler, &config));
}

void finish_scheduler(void)
{
    weft_destroy(scheduler);
    scheduler = NULL;
}

void run_root(weft_config config, weft_fn *root, void *arg)
{
    start_scheduler(config);
    REQUIRE_OK(weft_run(scheduler, root, arg));
    finish_scheduler();
}

static void kick_and_stand_by(void *job)
{
    /* A timed wait runs no job itself. */
    weft_counter done = {0};
    weft_kick(job, &done);
    REQUIRE_OK(weft_wait_until(&done, 0, weft_now() + HOUR));
}

void run_job(weft_config config, weft_fn *fn, void *arg)
{
    run_root(config, kick_and_stand_by, &(weft_job){.fn = fn, .arg = arg});
}

weft_stats stats(void)
{
    weft_stats now;
    weft_get_stats(scheduler, &now);
    return now;
}

void spawn_job(weft_job job, weft_counter *done)
{
    if (weft_current())
        weft_kick(&job, done);
    else
        REQUIRE_OK(weft_submit(scheduler, &job, done));
}

void spawn(weft_fn *fn, void *arg, weft_counter *done)
{
    spawn_job((weft_job){.fn = fn, .arg = arg}, done);
}

void spawn_many(int count, weft_fn *fn, void *arg, weft_counter *done)
{
    for (int i = 0; i < count; i++)
        spawn(fn, arg, done);
}

void run_many(int count, weft_fn *fn, void *arg)
{
    weft_counter done = {0};
    spawn_many(count, fn, arg, &done);
    weft_wait(&done, 0);
}

typedef struct announced_call {
    weft_fn *fn;
    void *arg;
    atomic_int started;
} announced_call;

static void announce_and_call(void *arg)
{
    announced_call *call = arg;
    weft_fn *fn = call->fn;
    void *fn_arg = call->arg;
    call->started = 1;
    fn(fn_arg);
}

void spawn_until_it_waits(weft_job job, weft_counter *done)
{
    announced_call call = {.fn = job.fn, .arg = job.arg};
    job.fn = announce_and_call;
    job.arg = &call;
    if (job.priority == WEFT_PRIORITY_LOW && weft_worker_count() > 1 && weft_is_main_thread())
        job.flags |= WEFT_JOB_MAIN_THREAD; /* or the only free worker would leave it alone */
    spawn_job(job, done);
    sleep_until_count(&call.started, 1);
}

static void *thread_main(void *call)
{
    announce_and_call(call);
    return NULL;
}

pthread_t start_thread(weft_fn *fn, void *arg)
{
    announced_call call = {.fn = fn, .arg = arg};
    pthread_t thread;
    REQUIRE_OK(pthread_create(&thread, NULL, thread_main, &call));
    compute_until(&call.started, 1);
    return thread;
}

static void join_here(void *thread)
{
    REQUIRE_OK(pthread_join(*(pthread_t *)thread, NULL));
}

void join_thread(pthread_t thread)
{
    REQUIRE_OK(weft_blocking(join_here, &thread));
}

void do_nothing(void *unused)
{
    (void)unused;
}

void increment(void *atomic)
{
    atomic_fetch_add((atomic_int *)atomic, 1);
}

void await_event(void *event)
{
    weft_event_wait(event);
}

void set_event(void *event)
{
    weft_event_set(event);
}

void compute_until(atomic_int *count, int at_least)
{
    /* There are more threads than cores: leave the core to the one that we wait for. */
    for (int tries = 0; atomic_load(count) < at_least; tries++)
        if (tries > 2000)
            usleep(20);
}

void sleep_until_count(atomic_int *count, int at_least)
{
    while (atomic_load(count) < at_least)
        weft_sleep(100 * MICROSECOND);
}

static void hold_worker(void *arg)
{
    held_workers *hold = arg;
    hold->held++;
    while (sem_wait(&hold->release) != 0)
        continue;
}

void hold_other_workers(held_workers *hold)
{
    *hold = (held_workers){0};
    sem_init(&hold->release, 0, 0);
    spawn_many(weft_worker_count() - 1, hold_worker, hold, &hold->done);
    compute_until(&hold->held, weft_worker_count() - 1);
}

void release_workers(held_workers *hold)
{
    for (int i = hold->held; i > 0; i--)
        sem_post(&hold->release);
    weft_wait(&hold->done, 0);
    sem_destroy(&hold->release);
}

typedef struct migration {
    weft_fn *meanwhile;
    void *arg;
    held_workers others;
    weft_event wake;
    atomic_int resumed;
} migration;

static void take_the_worker(void *arg)
{
    migration *m = arg;
    m->meanwhile(m->arg);
    weft_event_set(&m->wake);
    if (weft_worker_count() > 1) {
        sem_post(&m->others.release);
        compute_until(&m->resumed, 1);
    }
}

void migrate(weft_fn *meanwhile, void *arg)
{
    migration m = {.meanwhile = meanwhile, .arg = arg};
    weft_counter done = {0};
    hold_other_workers(&m.others);
    spawn(take_the_worker, &m, &done);
    weft_event_wait(&m.wake);
    m.resumed = 1;
    /* A wait that suspended could bring the job back to where it was. */
    for (int i = m.others.held; i > 0; i--)
        sem_post(&m.others.release);
    while (weft_worker_count() > 1 &&
           weft_counter_value(&done) + weft_counter_value(&m.others.done) > 0)
        usleep(20);
    release_workers(&m.others);
    weft_wait(&done, 0);
}

__attribute__((noinline)) void use_stack(size_t bytes)
{
    volatile char *block = __builtin_alloca(bytes);
    for (size_t left = bytes; left > 0; left -= left < 512 ? left : 512)
        block[left - 1] = 1;
    block[0] = 1;
}
