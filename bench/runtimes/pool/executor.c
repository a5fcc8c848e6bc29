/* pool, pool-spin and pool-elastic: threads that take tasks in order, and block when one waits.
 *
 * Tasks come in batches. The lock guards the list of batches and the idle threads;
 * a task is claimed without it. No deadlock: a task waits only for earlier tasks of
 * its batch, which all have a thread already, and a joiner runs its own batch.
 *
 * The elastic pool brings in another thread whenever one blocks, so that as many
 * run as there are workers, and retires the surplus between tasks. The spinning pool idles as
 * libweft does: whoever has nothing to do, in a task or between tasks, spins before it sleeps. */
#include <stdlib.h>
#include <string.h>

#include "runner/placement.h"
#include "runner/probe.h"
#include "runner/tally.h"
#include "runtimes/threads/futex_signal.h"

/* The longest that an idle worker of libweft looks for work. */
#define SPIN_NS 50000

typedef void signal_fn(struct task_signal *signal, uint64_t n);

struct policy {
    signal_fn *post;
    signal_fn *wait; /* of a task */
    signal_fn *join, *idle;
    bool elastic;
};

struct worker {
    struct task_signal wake;
    uint64_t naps; /* under the lock, as is all that follows */
    enum { AWAKE, IDLE, JOINING } state;
    struct worker *next_idle, *next_started;
    size_t index;
    pthread_t thread;
} OWN_LINE;

struct slot {
    size_t next_task; /* the task before it in this slot has ended; 0 in the first lap */
} OWN_LINE;

struct batch {
    range_fn *range;
    indexed_fn *task; /* instead of `range`, with a window */
    void *arg;
    size_t count, window;
    struct slot *slots;
    OWN_LINE size_t next;
    OWN_LINE size_t helpers; /* threads inside; under the lock, as is all that follows */
    bool complete;
    struct worker *owner;
    struct batch *older;
};

static struct {
    size_t size;
    struct policy policy;
    const int *cpus;
    /* Threads that are neither idle nor, in the elastic pool, blocked. Read anywhere. */
    OWN_LINE size_t running;
    OWN_LINE pthread_mutex_t lock;
    struct batch *newest;
    struct worker *idle, *started;
    bool stopping;
} pool = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

static __thread struct worker *self;

static size_t running(void)
{
    return __atomic_load_n(&pool.running, __ATOMIC_RELAXED);
}

static void add_running(int delta)
{
    __atomic_add_fetch(&pool.running, delta, __ATOMIC_RELAXED);
}

/* Sequentially consistent with the end of a task in `drain`: either a thread sees the
 * slot free, or the thread that frees it sees that its task is next. */
static bool may_start(const struct batch *batch, size_t index)
{
    if (index >= batch->count)
        return false;
    if (!batch->slots || index < batch->window)
        return true;
    const struct slot *slot = &batch->slots[index % batch->window];
    return __atomic_load_n(&slot->next_task, __ATOMIC_SEQ_CST) >= index;
}

static size_t next_of(const struct batch *batch)
{
    return __atomic_load_n(&batch->next, __ATOMIC_SEQ_CST);
}

static bool claim(struct batch *batch, size_t *index)
{
    if (!batch->slots) {
        *index = __atomic_fetch_add(&batch->next, 1, __ATOMIC_RELAXED);
        return *index < batch->count;
    }
    for (*index = next_of(batch); may_start(batch, *index);)
        if (__atomic_compare_exchange_n(&batch->next, index, *index + 1, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
            return true;
    return false;
}

static struct batch *find_work(void)
{
    struct batch *batch = pool.newest;
    while (batch && !may_start(batch, next_of(batch)))
        batch = batch->older;
    return batch;
}

/* ---- Sleeping and waking. All of these are called with the lock held. ------ */

static void nap(bool joining)
{
    self->state = joining ? JOINING : IDLE;
    if (!joining) {
        self->next_idle = pool.idle;
        pool.idle = self;
    }
    uint64_t n = ++self->naps;
    pthread_mutex_unlock(&pool.lock);
    (joining ? pool.policy.join : pool.policy.idle)(&self->wake, n);
    pthread_mutex_lock(&pool.lock);
}

/* It lets go of the lock for the system call, or the sleeper would run into it. */
static void rouse(struct worker *worker)
{
    if (worker->state == AWAKE)
        return;
    if (worker->state == IDLE) {
        struct worker **link = &pool.idle;
        while (*link && *link != worker)
            link = &(*link)->next_idle;
        *link = worker->next_idle;
    }
    if (worker->state == IDLE || pool.policy.elastic)
        add_running(1);
    worker->state = AWAKE;
    uint64_t n = worker->naps;
    pthread_mutex_unlock(&pool.lock);
    pool.policy.post(&worker->wake, n);
    pthread_mutex_lock(&pool.lock);
}

static void *worker_main(void *arg);

static struct worker *new_worker(size_t index)
{
    struct worker *worker = needed(aligned_alloc(CACHE_LINE, sizeof *worker));
    *worker = (struct worker){.index = index};
    add_running(1);
    return worker;
}

static void start_worker(size_t index)
{
    struct worker *worker = new_worker(index);
    worker->next_started = pool.started;
    pool.started = worker;
    worker->thread = start_thread(worker_main, worker);
}

/* Brings in up to `wanted` threads, while there is both work and a core for them. */
static void recruit(size_t wanted)
{
    for (; wanted > 0 && running() < pool.size && find_work(); wanted--) {
        if (pool.idle)
            rouse(pool.idle);
        else if (pool.policy.elastic)
            start_worker(0);
    }
}

static void before_blocking(void)
{
    if (pool.policy.elastic) {
        add_running(-1);
        recruit(1);
    }
}

/* ---- Running batches -------------------------------------------------------- */

static void recruit_one(void)
{
    pthread_mutex_lock(&pool.lock);
    recruit(1);
    pthread_mutex_unlock(&pool.lock);
}

static void drain(struct batch *batch, bool may_retire)
{
    for (size_t i; !(may_retire && running() > pool.size) && claim(batch, &i);) {
        if (!batch->slots) {
            batch->range(i, i + 1, batch->arg);
            continue;
        }
        /* Threads that found the window full have gone idle. */
        if (running() < pool.size && may_start(batch, i + 1))
            recruit_one();
        batch->task(i, batch->arg);
        __atomic_store_n(&batch->slots[i % batch->window].next_task, i + batch->window,
                         __ATOMIC_SEQ_CST);
    }
}

/* Called with the lock held, as one of the batch's helpers. */
static void help(struct batch *batch, bool may_retire)
{
    pthread_mutex_unlock(&pool.lock);
    drain(batch, may_retire);
    pthread_mutex_lock(&pool.lock);
    if (--batch->helpers > 0 || next_of(batch) < batch->count)
        return;
    struct batch **link = &pool.newest;
    while (*link && *link != batch)
        link = &(*link)->older;
    *link = batch->older;
    batch->complete = true;
    rouse(batch->owner);
}

/* Called with the lock held. */
static void serve(const bool *until)
{
    while (!*until) {
        struct batch *batch = running() <= pool.size ? find_work() : NULL;
        if (batch) {
            batch->helpers++;
            help(batch, pool.policy.elastic);
        } else {
            add_running(-1);
            nap(false);
        }
    }
}

static void *worker_main(void *arg)
{
    self = arg;
    pin_caller(pool.cpus, self->index);
    pthread_mutex_lock(&pool.lock);
    serve(&pool.stopping);
    pthread_mutex_unlock(&pool.lock);
    return NULL;
}

/* Returns with the lock held, and the caller counted as a helper. */
static void open_batch(struct batch *batch, size_t parallel)
{
    batch->owner = self;
    batch->helpers = 1;
    pthread_mutex_lock(&pool.lock);
    batch->older = pool.newest;
    pool.newest = batch;
    recruit(parallel > 0 ? parallel - 1 : 0);
}

static void for_each(size_t count, range_fn *fn, void *arg)
{
    struct batch batch = {.range = fn, .arg = arg, .count = count};
    open_batch(&batch, count);
    help(&batch, false);
    if (batch.complete) {
        tally_add(TALLY_WAITS);
    } else {
        before_blocking();
        if (!batch.complete)
            nap(true);
        else if (pool.policy.elastic)
            add_running(1); /* it ended while another thread was being brought in */
    }
    pthread_mutex_unlock(&pool.lock);
}

static void sequence(size_t count, size_t window, indexed_fn *fn, void *arg)
{
    size_t bytes = window * sizeof(struct slot);
    struct slot *slots = memset(needed(aligned_alloc(CACHE_LINE, bytes)), 0, bytes);
    struct batch batch = {.task = fn, .arg = arg, .count = count, .window = window, .slots = slots};
    open_batch(&batch, window);
    help(&batch, pool.policy.elastic);
    serve(&batch.complete);
    pthread_mutex_unlock(&pool.lock);
    free(slots);
}

static void elastic_wait(struct task_signal *signal, uint64_t n)
{
    bool blocks = !signal_posted(signal, n);
    if (blocks) {
        pthread_mutex_lock(&pool.lock);
        before_blocking();
        pthread_mutex_unlock(&pool.lock);
    }
    sleeping_wait(signal, n);
    if (blocks)
        add_running(1);
}

/* ---- The executors ---------------------------------------------------------- */

static struct waiting_ops ops = {.for_each = for_each, .sequence = sequence};

static void stop_workers(void)
{
    pthread_mutex_lock(&pool.lock);
    pool.stopping = true;
    while (pool.idle)
        rouse(pool.idle);
    pthread_mutex_unlock(&pool.lock);
    for (struct worker *worker = pool.started; worker; worker = worker->next_started)
        pthread_join(worker->thread, NULL);
    /* Only now: a thread may post to another that has already woken and ended. */
    while (pool.started) {
        struct worker *worker = pool.started;
        pool.started = worker->next_started;
        free(worker);
    }
}

static int host(const struct sample_request *request, struct policy policy, task_fn *body,
                void *arg)
{
    pool.size = request->workers;
    pool.policy = policy;
    pool.cpus = policy.elastic ? NULL : worker_cpus(request);
    pool.running = 0;
    pool.stopping = false;
    ops.post = policy.post;
    ops.wait = policy.wait;

    self = new_worker(0);
    pthread_mutex_lock(&pool.lock);
    for (size_t i = 1; i < pool.size; i++)
        start_worker(i);
    pthread_mutex_unlock(&pool.lock);
    pin_caller(pool.cpus, 0);
    while (running() > 1) /* each is in its place once it has gone idle */
        sched_yield();

    body(arg);
    stop_workers();
    free(self);
    return 0;
}

static int host_fixed(const struct sample_request *request, task_fn *body, void *arg)
{
    struct policy policy = {sleeping_post, sleeping_wait, sleeping_wait, sleeping_idle, false};
    return host(request, policy, body, arg);
}

static int host_spinning(const struct sample_request *request, task_fn *body, void *arg)
{
    struct policy policy = {spinning_post, spinning_wait, spinning_wait, spinning_idle, false};
    spinning_set_policy(request->spin_ns ? request->spin_ns : SPIN_NS, is_crowded(request));
    return host(request, policy, body, arg);
}

static int host_elastic(const struct sample_request *request, task_fn *body, void *arg)
{
    struct policy policy = {sleeping_post, elastic_wait, sleeping_wait, sleeping_idle, true};
    return host(request, policy, body, arg);
}

static const char *refusal_fixed(const struct scenario *scenario)
{
    return scenario->recursive ? "it deadlocks once every thread waits for a queued half" : NULL;
}

static const char *refusal_elastic(const struct scenario *scenario)
{
    return scenario->recursive ? "it would grow to a thread for every waiting half" : NULL;
}

static void run(const struct scenario *scenario, void *graph)
{
    scenario->run_waiting(graph, &ops);
}

static void count(struct wait_counts *counts)
{
    tally_total(counts);
    counts->futex_calls = -1; /* the mutex makes some that are not seen here */
}

extern const struct probe_row pool_rows[];

const struct executor pool_executor = {
    .name = "pool",
    .about = "a thread per core; a task that waits blocks its thread",
    .pins = true,
    .refusal = refusal_fixed,
    .host = host_fixed,
    .run = run,
    .count = count,
    .probes = (const struct probe_row *const[]){pool_rows, NULL},
};

const struct executor pool_spin_executor = {
    .name = "pool-spin",
    .about = "the pool with the fibers' idle policy: a wait spins for 50 µs, then sleeps",
    .pins = true,
    .refusal = refusal_fixed,
    .host = host_spinning,
    .run = run,
    .count = count,
};

const struct executor pool_elastic_executor = {
    .name = "pool-elastic",
    .about = "a pool that brings in another thread whenever one blocks",
    .refusal = refusal_elastic,
    .host = host_elastic,
    .run = run,
    .count = count,
};
