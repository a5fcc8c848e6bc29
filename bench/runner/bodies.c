/* The bodies of the jobs and loops that every implementation runs. */
#include "runner/switch_depth.h"

PROBE_LINE char switch_stack[SWITCH_STACK_SIZE];
struct probe_word job_stamp, jobs_counted, indices_seen;

void empty_job(void *unused)
{
    keep(unused);
}

void stamp_job(void *unused)
{
    (void)unused;
    __atomic_store_n(&job_stamp.value, probe_now(), __ATOMIC_RELEASE);
}

void count_job(void *unused)
{
    (void)unused;
    __atomic_add_fetch(&jobs_counted.value, 1, __ATOMIC_RELEASE);
}

/* An addition for each index and no memory, whose speed would hide the scheduler's. */
__attribute__((noinline, aligned(64))) void loop_body(size_t begin, size_t end, void *unused)
{
    (void)unused;
    size_t sum = 0;
    for (size_t i = begin; i < end; i++) {
        sum += i;
        __asm__ volatile("" : "+r"(sum));
    }
}

void checked_loop_body(size_t begin, size_t end, void *unused)
{
    (void)unused;
    __atomic_add_fetch(&indices_seen.value, (int64_t)(end - begin), __ATOMIC_RELAXED);
}
