/* With stubs.c, replaces the files of os/ that build.py leaves out. It also has the linker send
 * calls to each __wrap_ function here. */
#include "system.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/atomic.h"
#include "memory.h"
#include "os/os.h"
#include "shadow.h"

enum { MOST_RETIRED = 128, LARGEST_CHECKED_FREE = 1024 };

static enum { MEMBARRIER_DENIED, MEMBARRIER_DENIED_LATER, MEMBARRIER_WORKS } membarrier;

/* How soon a store is seen without membarrier. wf_fence_all then waits 2 ms for two in a row. */
#define DRAIN_NS (900 * MICROSECOND)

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
        thread_sleep(word, deadline < AGES ? deadline : NEVER);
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
    return run.now + COARSE_CLOCK_LEAD;
}

/* ---- Memory is given back only after the run, so no address has two uses. ---- */

void *__real_malloc(size_t size);
void __real_free(void *memory);
void __real_wf_unmap(void *memory, size_t size);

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

/* It may take long, and a call that succeeds may change errno too. */
void *__wrap_malloc(size_t size)
{
    if (one_in(16))
        model_compute(50 * MICROSECOND);
    errno = ENOMEM;
    return __real_malloc(size);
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

void __wrap_wf_unmap(void *memory, size_t size)
{
    retire(memory, size, true);
}

/* ---- Trimming wakes workers, which could hide a lost wake-up. So most runs do without. ---- */

static bool trims;

int64_t __real_wf_trim(void *shared, int worker);
int64_t __real_wf_trim_due(void *shared, int worker);

int64_t __wrap_wf_trim(void *shared, int worker)
{
    return trims ? __real_wf_trim(shared, worker) : NEVER;
}

int64_t __wrap_wf_trim_due(void *shared, int worker)
{
    return trims ? __real_wf_trim_due(shared, worker) : NEVER;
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

struct model_tuning model_tuning;

/* Ticks move work and make workers share, which could hide a lost wake-up. So most runs have none.
 */
static void draw_tuning(void)
{
    struct model_tuning *t = &model_tuning;
    t->lease_steps = 1 + model_random(3);
    t->choices_per_turn = 2 + model_random(8);
    t->signals_to_unwatch = 1 + (unsigned)model_random(2);
    t->slow_step_ns = one_in(8) ? MICROSECOND : SECOND;
    t->tick_ns = one_in(4) ? 5 * MICROSECOND << model_random(6) : AGES;
    t->spin_ns = 100 << model_random(5);
    t->force_ns = one_in(2) ? t->spin_ns / 4 : SECOND;
    t->frame_ns = one_in(2) ? 20 * MICROSECOND : AGES;
}

/* See PROCESS_WIDE in build.py. */
extern char __start_process_wide[], __stop_process_wide[];

static void set_up_and_play(void)
{
    int draw = model_random(12);
    membarrier = draw < MEMBARRIER_WORKS ? draw : MEMBARRIER_WORKS;
    trims = one_in(4);
    draw_tuning();
    memset(__start_process_wide, 0,
           (uintptr_t)__stop_process_wide - (uintptr_t)__start_process_wide);
    memory_begin(membarrier == MEMBARRIER_WORKS ? NEVER : DRAIN_NS);
    current_scenario();
}

void system_run(void (*scenario)(void))
{
    current_scenario = scenario;
    threads_run(set_up_and_play);
    while (retired_count > 0) {
        const struct retired *block = &retired[--retired_count];
        if (block->mapped)
            __real_wf_unmap(block->memory, block->mapped);
        else
            __real_free(block->memory);
    }
}
