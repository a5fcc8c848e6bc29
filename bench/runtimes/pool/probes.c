/* Jobs on a plain pthread pool: one locked queue, a helper that sleeps when it is empty, and a
 * caller that works while it waits. */
#include "runner/patterns.h"

#include <pthread.h>

struct task {
    void (*fn)(void *arg);
    void *arg;
};

enum { SLOTS = 1024 };
_Static_assert((int)SLOTS >= (int)BATCH_SIZE, "a whole batch is queued at once");

static struct {
    PROBE_LINE pthread_mutex_t mutex;
    pthread_cond_t work, done;
    unsigned pushed, popped, finished;
    bool stopping;
    pthread_t helper;
    struct task tasks[SLOTS];
} pool = {.mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
          .work = PTHREAD_COND_INITIALIZER,
          .done = PTHREAD_COND_INITIALIZER};

/* Called, and returns, with the mutex held. */
static void run_queued(void)
{
    while (pool.popped != pool.pushed) {
        struct task task = pool.tasks[pool.popped++ % SLOTS];
        pthread_mutex_unlock(&pool.mutex);
        task.fn(task.arg);
        pthread_mutex_lock(&pool.mutex);
        if (++pool.finished == pool.pushed)
            pthread_cond_signal(&pool.done);
    }
}

static void *help(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&pool.mutex);
    for (run_queued(); !pool.stopping; run_queued())
        pthread_cond_wait(&pool.work, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
    return NULL;
}

static void push(struct task task, int copies)
{
    pthread_mutex_lock(&pool.mutex);
    for (int i = 0; i < copies; i++)
        pool.tasks[pool.pushed++ % SLOTS] = task;
    pthread_mutex_unlock(&pool.mutex);
    pthread_cond_signal(&pool.work);
}

static void join(void)
{
    pthread_mutex_lock(&pool.mutex);
    run_queued();
    while (pool.finished != pool.pushed)
        pthread_cond_wait(&pool.done, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
}

static void start_helper(const struct probe *p, int core)
{
    pool.stopping = false;
    pool.helper = probe_thread(p, core, help, NULL);
}

static void stop_helper(void)
{
    pthread_mutex_lock(&pool.mutex);
    pool.stopping = true;
    pthread_mutex_unlock(&pool.mutex);
    pthread_cond_signal(&pool.work);
    pthread_join(pool.helper, NULL);
}

static void enter(struct probe *p)
{
    if (p->cores > 1)
        start_helper(p, 1);
    probe_measure(p);
    if (p->cores > 1)
        stop_helper();
}

static const struct probe_host with_helper = {enter, threads_together, threads_yield, NULL};

static void push_and_join(void)
{
    push((struct task){empty_job, NULL}, 1);
    join();
}

static void push_stamp(void)
{
    push((struct task){stamp_job, NULL}, 1);
}

static void push_count(void)
{
    push((struct task){count_job, NULL}, 1);
}

static void push_batch(void)
{
    push((struct task){empty_job, NULL}, BATCH_SIZE);
    join();
}

struct half {
    range_fn *body;
    size_t count;
};

static void run_upper_half(void *arg)
{
    const struct half *half = arg;
    half->body(half->count / 2, half->count, NULL);
}

static void loop(size_t count, range_fn *body)
{
    struct half half = {body, count};
    push((struct task){run_upper_half, &half}, 1);
    body(0, count / 2, NULL);
    join();
}

static void create_and_destroy(void)
{
    start_helper(NULL, ANY_CORE);
    push_stamp();
    await_stamp_yielding();
    stop_helper();
}

SOLO(kick_wait, repeat, 1, push_and_join)
SOLO(start, start_delay, push_stamp)
SOLO(batches, repeat, BATCH_SIZE, push_batch)
SOLO(loops, parallel_loop, loop)
SOLO(submits, submit_bursts, push_count)
SOLO(lifetime, repeat_unpinned, create_and_destroy)

const struct probe_row pool_rows[] = {
    {"kick-wait", "pthread-pool", &with_helper, kick_wait},
    {"kick-wait-idle-peer", "pthread-pool", &with_helper, kick_wait},
    {"start", "pthread-pool", &with_helper, start},
    {"late-start", "pthread-pool", &with_helper, start},
    {"batch", "pthread-pool", &with_helper, batches},
    {"for", "pthread-pool", &with_helper, loops},
    {"submit", "pthread-pool", &with_helper, submits},
    {"create-destroy", "pthread-pool", &plain_threads, lifetime},
    {0},
};
