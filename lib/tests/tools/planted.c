/* Programs with one bug each, which a tool must report, beside a twin without it.
 *
 *   weft-planted BUG wrong|right
 */
#include "jobs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static bool wrong;

typedef struct shared {
    weft_mutex mutex;
    atomic_int started;
    atomic_int written;
    int value;
} shared;

/* Relaxed, so that meeting orders nothing. */
static void meet(atomic_int *arrived)
{
    atomic_fetch_add_explicit(arrived, 1, memory_order_relaxed);
    while (atomic_load_explicit(arrived, memory_order_relaxed) < 2)
        sched_yield();
}

static void planted_race(void *arg)
{
    shared *s = arg;
    meet(&s->started);
    if (!wrong)
        weft_mutex_lock(&s->mutex);
    for (int i = 0; i < 1000; i++)
        ++*(volatile int *)&s->value;
    if (!wrong)
        weft_mutex_unlock(&s->mutex);
    meet(&s->written);
}

static void race(void *unused)
{
    (void)unused;
    run_many(2, planted_race, &(shared){0});
}

static void *volatile last_block;

static void planted_leak(void *unused)
{
    (void)unused;
    /* Several, since a stale copy of one pointer may lie in a register or on a stack. */
    for (int i = 0; i < 10; i++) {
        last_block = malloc(100);
        weft_yield();
        if (!wrong)
            free(last_block);
    }
    last_block = NULL;
}

static void planted_stack_overrun(void *unused)
{
    char buffer[24];
    char *volatile start = buffer;
    migrate(do_nothing, unused);
    start[wrong ? sizeof buffer : sizeof buffer - 1] = 1;
}

static void planted_stack_overflow(void *unused)
{
    (void)unused;
    use_stack(wrong ? 16 << 20 : 16 << 10);
}

static void planted_arena_overrun(void *unused)
{
    weft_arena *arena = weft_scratch(NULL, 0);
    volatile char *first = weft_arena_alloc(arena, 32, 0);
    volatile char *second = weft_arena_alloc(arena, 32, 0);
    migrate(do_nothing, unused);
    second[0] = 1;
    first[wrong ? 32 : 31] = 1;
}

static void planted_use_after_rewind(void *unused)
{
    (void)unused;
    weft_arena *arena = weft_scratch(NULL, 0);
    size_t mark = weft_arena_mark(arena);
    volatile char *block = weft_arena_alloc(arena, 32, 0);
    if (wrong)
        weft_arena_rewind(arena, mark);
    block[0] = 1;
}

static void planted_undefined(void *unused)
{
    (void)unused;
    volatile int large = INT32_MAX - !wrong;
    large = large + 1;
}

static void planted_trap(void *unused)
{
    migrate(do_nothing, unused);
    if (wrong)
        raise(SIGTRAP);
    weft_yield();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        weft_fn *job;
    } bugs[] = {
        {"race", race},
        {"leak", planted_leak},
        {"stack_overrun", planted_stack_overrun},
        {"stack_overflow", planted_stack_overflow},
        {"arena_overrun", planted_arena_overrun},
        {"use_after_rewind", planted_use_after_rewind},
        {"undefined", planted_undefined},
        {"trap", planted_trap},
    };
    workers = 2;
    arm_watchdog();
    for (size_t i = 0; argc == 3 && i < COUNT_OF(bugs); i++) {
        if (strcmp(argv[1], bugs[i].name) == 0) {
            wrong = strcmp(argv[2], "wrong") == 0;
            run_job((weft_config){0}, bugs[i].job, NULL);
            return 0;
        }
    }
    fputs("Usage: weft-planted BUG wrong|right\n", stderr);
    return 2;
}
