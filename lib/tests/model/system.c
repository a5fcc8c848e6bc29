/* Replaces sync.c. check.py has the linker send calls to each __wrap_ function here. */
#include "system.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>

#include "memory.h"
#include "os/sync.h"
#include "shadow.h"

enum { MOST_RETIRED = 128, LARGEST_CHECKED_FREE = 1024 };

static enum { MEMBARRIER_DENIED, MEMBARRIER_DENIED_LATER, MEMBARRIER_WORKS } membarrier;

/* How soon a store is seen, in each of those cases. Without membarrier, weft_dump
 * counts on 2 ms; if it fails only later, a sleeper counts on its nap of 1 ms. */
static const int64_t drain_ns[] = {1500 * MICROSECOND, 400 * MICROSECOND, NEVER};

/* ---- sync.c ---- */

bool wf_fence_heavy_prepare(void)
{
    return membarrier != MEMBARRIER_DENIED;
}

bool wf_fence_heavy(void)
{
    if (membarrier != MEMBARRIER_WORKS)
        return false;
    model_fence(MODEL_HEAVY, "membarrier");
    return true;
}

void wf_futex_wait(uint32_t *word, uint32_t value, int64_t deadline)
{
    model_fence(MODEL_FULL, "futex wait");
    bool returns_early = one_in(64);
    if (*word == value && !returns_early)
        thread_sleep(word, deadline);
    memory_fence();
}

void wf_futex_wake(uint32_t *word)
{
    model_fence(MODEL_FULL, "futex wake");
    thread_wake_one(word);
}

void wf_thread_yield(void)
{
    thread_yield();
}

int64_t wf_now(void)
{
    thread_step("reads the clock", CALLER());
    return run.now;
}

int64_t wf_now_at_most(void)
{
    return run.now + 20 * MILLISECOND;
}

/* ---- Threads ---- */

/* Like the address that the C library gives, a name has its low bits clear. */
enum { NAME_STEP = 64 };

static pthread_t name_of(int thread)
{
    return (pthread_t)(thread + 1) * NAME_STEP;
}

pthread_t __wrap_pthread_self(void)
{
    return name_of(run.self);
}

int __wrap_pthread_create(pthread_t *name, const pthread_attr_t *attributes, void *(*entry)(void *),
                          void *arg)
{
    (void)attributes;
    int thread = thread_start(entry, arg);
    *name = name_of(thread);
    memory_order_threads(run.self, thread);
    return 0;
}

int __wrap_pthread_join(pthread_t name, void **result)
{
    (void)result;
    int thread = (int)(name / NAME_STEP) - 1;
    thread_step("joins a thread", CALLER());
    thread_join(thread);
    memory_order_threads(thread, run.self);
    return 0;
}

/* The same seed means the same run on any machine. */
int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *cpus)
{
    (void)process;
    CPU_ZERO_S(size, cpus);
    for (int cpu = 1 << model_random(4); cpu-- > 0;)
        CPU_SET_S(cpu, size, cpus);
    return 0;
}

int __wrap_sched_getcpu(void)
{
    return 0;
}

int __wrap_pthread_setaffinity_np(pthread_t name, size_t size, const cpu_set_t *cpus)
{
    (void)name, (void)size, (void)cpus;
    return 0;
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    while (exchange((uint32_t *)mutex, 1))
        thread_sleep(mutex, NEVER);
    return 0;
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    store_release((uint32_t *)mutex, 0);
    thread_wake_all(mutex);
    return 0;
}

int __wrap_pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex)
{
    __wrap_pthread_mutex_unlock(mutex);
    thread_sleep(cond, NEVER);
    return __wrap_pthread_mutex_lock(mutex);
}

/* The load is a step, and a check that `cond` has not been freed. */
int __wrap_pthread_cond_signal(pthread_cond_t *cond)
{
    (void)load_relaxed((uint32_t *)cond);
    thread_wake_one(cond);
    return 0;
}

int __wrap_pthread_cond_broadcast(pthread_cond_t *cond)
{
    (void)load_relaxed((uint32_t *)cond);
    thread_wake_all(cond);
    return 0;
}

/* ---- Memory is given back only after the run, so no address has two uses. ---- */

void __real_free(void *memory);
int __real_munmap(void *memory, size_t size);

static struct retired {
    void *memory;
    size_t mapped; /* 0 if it is from malloc */
} retired[MOST_RETIRED];
static int retired_count;

static void retire(void *memory, size_t size, bool mapped)
{
    EXPECT(retired_count < MOST_RETIRED);
    shadow_forbid(memory, size);
    retired[retired_count++] = (struct retired){memory, mapped ? size : 0};
}

void __wrap_free(void *memory)
{
    if (!memory)
        return;
    size_t size = malloc_usable_size(memory);
    /* Freeing races with any access that is not ordered before it. */
    memory_plain_access(memory, size < LARGEST_CHECKED_FREE ? size : LARGEST_CHECKED_FREE, true,
                        CALLER());
    retire(memory, size, false);
}

int __wrap_munmap(void *memory, size_t size)
{
    retire(memory, size, true);
    return 0;
}

/* ---- weft_dump. Naming the frames of a backtrace would take most of a run. ---- */

size_t __wrap_wf_backtrace(const void *context, uintptr_t *addresses, size_t capacity)
{
    (void)addresses, (void)capacity;
    memory_plain_access(context, sizeof(void *), false, CALLER());
    return 0;
}

/* ---- A run ---- */

static void (*current_scenario)(void);

static void set_up_and_play(void)
{
    int draw = model_random(12);
    membarrier = draw < MEMBARRIER_WORKS ? draw : MEMBARRIER_WORKS;
    memory_begin(drain_ns[membarrier]);
    current_scenario();
}

void system_run(void (*scenario)(void))
{
    current_scenario = scenario;
    threads_run(set_up_and_play);
    while (retired_count > 0) {
        const struct retired *block = &retired[--retired_count];
        if (block->mapped)
            __real_munmap(block->memory, block->mapped);
        else
            __real_free(block->memory);
    }
}
