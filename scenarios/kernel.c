#include "kernel.h"

#include <math.h>
#include <time.h>

#include "tasks.h"

#define MULTIPLIER UINT64_C(6364136223846793005)
#define INCREMENT UINT64_C(1442695040888963407)

/* Later instructions do not start until earlier ones have finished. */
static inline void fence(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* The loop lies within the first cache line, wherever the linker puts it. */
__attribute__((noinline, aligned(CACHE_LINE))) uint64_t kernel_run(uint64_t value,
                                                                   uint64_t iterations)
{
    fence();
    for (; iterations > 0; iterations--) {
        value = value * MULTIPLIER + INCREMENT;
        __asm__ volatile("" : "+r"(value), "+r"(iterations)); /* no folding or unrolling */
    }
    fence();
    return value;
}

uint64_t kernel_predict(uint64_t value, uint64_t iterations)
{
    uint64_t multiplier = MULTIPLIER;
    uint64_t increment = INCREMENT;
    for (; iterations > 0; iterations >>= 1) {
        if (iterations & 1)
            value = value * multiplier + increment;
        /* The step applied twice is again a multiply-add. */
        increment *= multiplier + 1;
        multiplier *= multiplier;
    }
    return value;
}

__attribute__((noinline, aligned(CACHE_LINE))) void kernel_touch(uint64_t *memory, size_t bytes)
{
    for (size_t i = 0; i * sizeof *memory < bytes; i += CACHE_LINE / sizeof *memory)
        memory[i]++;
}

int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The best of many short trials, since interruptions only ever add time. */
static double time_call(uint64_t iterations, int calls)
{
    double best = INFINITY;
    for (int trial = 0; trial < 40; trial++) {
        int64_t start = clock_ns();
        for (int i = 0; i < calls; i++)
            kernel_run(1, iterations);
        best = fmin(best, (double)(clock_ns() - start) / calls);
    }
    return best;
}

struct kernel_speed kernel_calibrate(void)
{
    const uint64_t many = 100000;
    const uint64_t few = 32;
    double iteration_ns = time_call(many, 1) / (double)many;
    double call_ns = time_call(few, 500) - (double)few * iteration_ns;
    return (struct kernel_speed){iteration_ns, fmax(call_ns, 0)};
}

uint64_t kernel_added_iterations(struct kernel_speed speed, double ns)
{
    return (uint64_t)llround(fmax(ns, 0) / speed.iteration_ns);
}

uint64_t kernel_iterations(struct kernel_speed speed, double ns)
{
    return kernel_added_iterations(speed, fmax(ns - speed.call_ns, speed.iteration_ns));
}
