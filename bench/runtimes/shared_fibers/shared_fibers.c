#include "runtimes/shared_fibers/shared_fibers.h"

#include <err.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "context.h"
#include "kernel.h"
#include "runner/placement.h"
#include "tasks.h"

#define IDLE_SPIN_NS 50000
#define SPINS_BEFORE_YIELD 256
#define GUARD_BYTES ((size_t)64 << 10)
#define STACK_COLOURS 32 /* stack tops are staggered, or they share a cache set */

enum priority { HIGH, NORMAL, PRIORITIES };

struct job {
    task_fn *fn;
    range_fn *range; /* instead of fn */
    size_t index;
    void *arg;
    struct shared_counter *done;
};

/* It lies at the top of its own stack. */
struct shared_fiber {
    struct wf_context context;
    struct worker *worker; /* where it runs now */
    struct shared_fiber *next;
    int64_t at_most;
    enum priority priority;
    struct job job;
    char *mapping;
} OWN_LINE;

struct worker {
    struct wf_context scheduler;
    struct shared_fiber *fiber;
    /* What the scheduler does for a fiber, once that has left its stack. */
    enum { RECYCLE, UNLOCK, REQUEUE } errand;
    int *lock;
    struct shared_stats stats;
    pthread_t thread;
} OWN_LINE;

/* Resumed fibers go before new jobs, and each kind first in, first out. */
struct queue {
    int lock;
    size_t entries; /* of both kinds; also read without the lock */
    struct shared_fiber *first, *last;
    struct job *jobs; /* a ring whose capacity is a power of two */
    size_t capacity, taken, added;
} OWN_LINE;

static struct scheduler {
    struct queue queues[PRIORITIES];
    OWN_LINE int pool_lock;
    struct shared_fiber *pool;
    size_t fibers;
    OWN_LINE int sleepers; /* that nobody has set out to wake */
    int wakes;             /* the futex: wake-ups that no sleeper has taken yet */
    bool stopping, crowded;
    struct worker *workers;
    size_t worker_count, arrived;
    const int *cpus;
    task_fn *root;
} scheduler;

static __thread struct worker *thread_worker;

/* Not inlined, so that the thread's address is never kept over a switch. */
static __attribute__((noinline)) struct worker *this_worker(void)
{
    __asm__ volatile("");
    return thread_worker;
}

static void count_one(uint64_t *own_counter)
{
    __atomic_store_n(own_counter, *own_counter + 1, __ATOMIC_RELAXED);
}

static void lock(int *word)
{
    while (__atomic_exchange_n(word, 1, __ATOMIC_SEQ_CST))
        for (int spins = 0; __atomic_load_n(word, __ATOMIC_RELAXED); spins++)
            spins < SPINS_BEFORE_YIELD ? spin_pause() : (void)sched_yield();
}

static void unlock(int *word)
{
    __atomic_store_n(word, 0, __ATOMIC_RELEASE);
}

/* ---- Idle workers ----------------------------------------------------------- */

static void futex(int operation, int value)
{
    count_one(&this_worker()->stats.futex_calls);
    syscall(SYS_futex, &scheduler.wakes, operation, value, NULL);
}

/* Takes 1 off a count, unless it is 0. */
static bool take_one(int *count)
{
    for (int seen = __atomic_load_n(count, __ATOMIC_SEQ_CST); seen > 0;)
        if (__atomic_compare_exchange_n(count, &seen, seen - 1, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
            return true;
    return false;
}

static void wake_workers(size_t count)
{
    for (; count > 0 && take_one(&scheduler.sleepers); count--) {
        __atomic_add_fetch(&scheduler.wakes, 1, __ATOMIC_SEQ_CST);
        futex(FUTEX_WAKE_PRIVATE, 1);
    }
}

static bool has_entries(const struct queue *queue)
{
    return __atomic_load_n(&queue->entries, __ATOMIC_RELAXED) > 0;
}

static bool is_stopping(void)
{
    return __atomic_load_n(&scheduler.stopping, __ATOMIC_SEQ_CST);
}

static bool is_needed(void)
{
    return has_entries(&scheduler.queues[HIGH]) || has_entries(&scheduler.queues[NORMAL]) ||
           is_stopping();
}

/* A sleeper announces itself and then passes through each queue's lock. So either it
 * sees a new entry, or whoever adds that entry sees the sleeper. */
static void sleep_until_needed(void)
{
    __atomic_add_fetch(&scheduler.sleepers, 1, __ATOMIC_SEQ_CST);
    for (int priority = 0; priority < PRIORITIES; priority++) {
        lock(&scheduler.queues[priority].lock);
        unlock(&scheduler.queues[priority].lock);
    }
    if (is_needed() && take_one(&scheduler.sleepers))
        return;
    while (!take_one(&scheduler.wakes))
        futex(FUTEX_WAIT_PRIVATE, 0);
}

static void idle(void)
{
    int64_t deadline = 0;
    for (unsigned spins = 1;; spins++) {
        if (is_needed())
            return;
        spin_pause();
        if (spins % 64 != 0)
            continue;
        if (scheduler.crowded)
            sched_yield();
        if (deadline == 0)
            deadline = clock_ns() + IDLE_SPIN_NS;
        else if (clock_ns() > deadline)
            break;
    }
    sleep_until_needed();
}

/* ---- Queues ----------------------------------------------------------------- */

static void add_entries(struct queue *queue, size_t delta)
{
    __atomic_store_n(&queue->entries, queue->entries + delta, __ATOMIC_RELAXED);
}

static void append(struct shared_fiber **first, struct shared_fiber **last,
                   struct shared_fiber *fiber)
{
    fiber->next = NULL;
    *(*first ? &(*last)->next : first) = fiber;
    *last = fiber;
}

static void make_ready(struct shared_fiber *fiber)
{
    struct queue *queue = &scheduler.queues[fiber->priority];
    lock(&queue->lock);
    append(&queue->first, &queue->last, fiber);
    add_entries(queue, 1);
    unlock(&queue->lock);
    wake_workers(1);
}

static void grow(struct queue *queue)
{
    size_t capacity = queue->capacity ? 2 * queue->capacity : 512;
    struct job *jobs = needed(malloc(capacity * sizeof *jobs));
    for (size_t i = queue->taken; i < queue->added; i++)
        jobs[i & (capacity - 1)] = queue->jobs[i & (queue->capacity - 1)];
    free(queue->jobs);
    queue->jobs = jobs;
    queue->capacity = capacity;
}

static void push_jobs(struct job job, size_t count, enum priority priority)
{
    if (job.done)
        shared_counter_add(job.done, (int64_t)count);
    struct queue *queue = &scheduler.queues[priority];
    lock(&queue->lock);
    while (queue->added - queue->taken + count > queue->capacity)
        grow(queue);
    for (job.index = 0; job.index < count; job.index++)
        queue->jobs[queue->added++ & (queue->capacity - 1)] = job;
    add_entries(queue, count);
    unlock(&queue->lock);
    wake_workers(count);
}

/* ---- Fibers ----------------------------------------------------------------- */

static __attribute__((noinline)) void leave(struct worker *worker, int errand, int *held)
{
    worker->errand = errand;
    worker->lock = held;
    if (errand != RECYCLE)
        count_one(&worker->stats.suspensions);
    wf_context_switch(&worker->fiber->context, &worker->scheduler);
}

static void fiber_main(void *arg)
{
    struct shared_fiber *fiber = arg;
    for (;;) {
        struct job *job = &fiber->job;
        if (job->fn)
            job->fn(job->arg);
        else
            job->range(job->index, job->index + 1, job->arg);
        if (job->done)
            shared_counter_add(job->done, -1);
        leave(fiber->worker, RECYCLE, NULL);
    }
}

static struct shared_fiber *new_fiber(void)
{
    char *mapping = mmap(NULL, GUARD_BYTES + TASK_STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, GUARD_BYTES, PROT_NONE) != 0)
        err(1, "fibers-shared: no stack for another fiber (see vm.max_map_count)");
    size_t colour = __atomic_fetch_add(&scheduler.fibers, 1, __ATOMIC_RELAXED) % STACK_COLOURS;
    char *stack = mapping + GUARD_BYTES;
    struct shared_fiber *fiber =
        (struct shared_fiber *)(stack + TASK_STACK_BYTES - colour * CACHE_LINE) - 1;
    fiber->mapping = mapping;
    wf_context_make(&fiber->context, stack, (size_t)((char *)fiber - stack), fiber_main, fiber);
    return fiber;
}

static struct shared_fiber *fiber_for(struct job job, enum priority priority)
{
    lock(&scheduler.pool_lock);
    struct shared_fiber *fiber = scheduler.pool;
    if (fiber)
        scheduler.pool = fiber->next;
    unlock(&scheduler.pool_lock);
    if (!fiber)
        fiber = new_fiber();
    fiber->job = job;
    fiber->priority = priority;
    return fiber;
}

static void recycle(struct shared_fiber *fiber)
{
    lock(&scheduler.pool_lock);
    fiber->next = scheduler.pool;
    scheduler.pool = fiber;
    unlock(&scheduler.pool_lock);
}

/* ---- The scheduler fiber ---------------------------------------------------- */

static struct shared_fiber *take_from(enum priority priority, bool new_jobs_first)
{
    struct queue *queue = &scheduler.queues[priority];
    if (!has_entries(queue))
        return NULL;
    lock(&queue->lock);
    bool has_job = queue->taken < queue->added;
    struct shared_fiber *fiber = has_job && new_jobs_first ? NULL : queue->first;
    struct job job = {0};
    if (fiber)
        queue->first = fiber->next;
    else if (has_job)
        job = queue->jobs[queue->taken++ & (queue->capacity - 1)];
    if (fiber || has_job)
        add_entries(queue, (size_t)-1);
    unlock(&queue->lock);
    return !fiber && has_job ? fiber_for(job, priority) : fiber;
}

static void *schedule(void *arg)
{
    struct worker *worker = thread_worker = arg;
    pin_caller(scheduler.cpus, (size_t)(worker - scheduler.workers));
    __atomic_add_fetch(&scheduler.arrived, 1, __ATOMIC_RELEASE);
    while (!is_stopping()) {
        /* Or a fiber that yields would come straight back. */
        bool new_jobs_first = worker->errand == REQUEUE;
        struct shared_fiber *fiber = take_from(HIGH, new_jobs_first);
        if (!fiber)
            fiber = take_from(NORMAL, new_jobs_first);
        if (!fiber) {
            idle();
            continue;
        }
        fiber->worker = worker;
        worker->fiber = fiber;
        wf_context_switch(&worker->scheduler, &fiber->context);
        if (worker->errand == RECYCLE)
            recycle(fiber);
        else if (worker->errand == UNLOCK)
            unlock(worker->lock);
        else
            make_ready(fiber);
    }
    return NULL;
}

static void run_root(void *arg)
{
    while (__atomic_load_n(&scheduler.arrived, __ATOMIC_ACQUIRE) < scheduler.worker_count)
        sched_yield();
    scheduler.root(arg);
    __atomic_store_n(&scheduler.stopping, true, __ATOMIC_SEQ_CST);
    wake_workers(SIZE_MAX);
}

void shared_run(size_t workers, const int *cpus, void (*root)(void *), void *arg)
{
    size_t bytes = workers * sizeof(struct worker);
    scheduler = (struct scheduler){.worker_count = workers, .cpus = cpus, .root = root};
    scheduler.workers = memset(needed(aligned_alloc(CACHE_LINE, bytes)), 0, bytes);
    struct cpu_mask callers_mask = mask_of_caller();
    scheduler.crowded =
        !cpus && workers > (size_t)CPU_COUNT_S(sizeof callers_mask, callers_mask.sets);

    push_jobs((struct job){.fn = run_root, .arg = arg}, 1, NORMAL);
    for (size_t i = 1; i < workers; i++)
        scheduler.workers[i].thread = start_thread(schedule, &scheduler.workers[i]);
    schedule(&scheduler.workers[0]);
    for (size_t i = 1; i < workers; i++)
        pthread_join(scheduler.workers[i].thread, NULL);

    bind_caller(&callers_mask);
    while (scheduler.pool) {
        struct shared_fiber *fiber = scheduler.pool;
        scheduler.pool = fiber->next;
        munmap(fiber->mapping, GUARD_BYTES + TASK_STACK_BYTES);
    }
    for (int priority = 0; priority < PRIORITIES; priority++)
        free(scheduler.queues[priority].jobs);
    free(scheduler.workers);
}

/* ---- What jobs call --------------------------------------------------------- */

void shared_kick(void (*fn)(void *), void *arg, bool high_priority, struct shared_counter *done)
{
    push_jobs((struct job){.fn = fn, .arg = arg, .done = done}, 1, high_priority ? HIGH : NORMAL);
}

void shared_kick_range(size_t count, void (*fn)(size_t, size_t, void *), void *arg,
                       struct shared_counter *done)
{
    push_jobs((struct job){.range = fn, .arg = arg, .done = done}, count, NORMAL);
}

void shared_counter_add(struct shared_counter *counter, int64_t delta)
{
    struct shared_fiber *released = NULL;
    lock(&counter->lock);
    counter->value += delta;
    for (struct shared_fiber **link = &counter->waiters; *link;) {
        struct shared_fiber *fiber = *link;
        if (counter->value > fiber->at_most) {
            link = &fiber->next;
            continue;
        }
        *link = fiber->next;
        fiber->next = released;
        released = fiber;
    }
    unlock(&counter->lock);
    while (released) {
        struct shared_fiber *fiber = released;
        released = fiber->next;
        make_ready(fiber);
    }
}

/* It always takes the lock, so that the counter can be freed once it returns. */
void shared_wait(struct shared_counter *counter, int64_t at_most)
{
    lock(&counter->lock);
    if (counter->value <= at_most) {
        unlock(&counter->lock);
        return;
    }
    struct worker *worker = this_worker();
    worker->fiber->at_most = at_most;
    worker->fiber->next = counter->waiters;
    counter->waiters = worker->fiber;
    leave(worker, UNLOCK, &counter->lock);
}

void shared_yield(void)
{
    leave(this_worker(), REQUEUE, NULL);
}

void shared_mutex_lock(struct shared_mutex *mutex)
{
    lock(&mutex->lock);
    if (!mutex->held) {
        mutex->held = true;
        unlock(&mutex->lock);
        return;
    }
    struct worker *worker = this_worker();
    append(&mutex->first, &mutex->last, worker->fiber);
    leave(worker, UNLOCK, &mutex->lock);
}

/* The oldest waiter is handed the mutex. */
void shared_mutex_unlock(struct shared_mutex *mutex)
{
    lock(&mutex->lock);
    struct shared_fiber *heir = mutex->first;
    if (heir)
        mutex->first = heir->next;
    mutex->held = heir != NULL;
    unlock(&mutex->lock);
    if (heir)
        make_ready(heir);
}

struct shared_stats shared_stats(void)
{
    struct shared_stats total = {0};
    for (size_t i = 0; i < scheduler.worker_count; i++) {
        const struct shared_stats *own = &scheduler.workers[i].stats;
        total.suspensions += __atomic_load_n(&own->suspensions, __ATOMIC_RELAXED);
        total.futex_calls += __atomic_load_n(&own->futex_calls, __ATOMIC_RELAXED);
    }
    return total;
}
