/* The one piece of work that every synthetic segment does. */
#ifndef SCENARIOS_KERNEL_H
#define SCENARIOS_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A chain of dependent multiply-adds, fenced at both ends so that no scheduler
 * code runs in its shadow. */
uint64_t kernel_run(uint64_t value, uint64_t iterations);

/* The result of kernel_run, in logarithmic time. */
uint64_t kernel_predict(uint64_t value, uint64_t iterations);

/* Reads and writes every cache line of a working set. */
void kernel_touch(uint64_t *memory, size_t bytes);

struct kernel_speed {
    double iteration_ns;
    double call_ns; /* the call and its fences */
};

/* Times the kernel on the calling thread, for a few milliseconds. */
struct kernel_speed kernel_calibrate(void);

/* The iterations that make a call last `ns`, and that lengthen one by `ns`. */
uint64_t kernel_iterations(struct kernel_speed speed, double ns);
uint64_t kernel_added_iterations(struct kernel_speed speed, double ns);

/* CLOCK_MONOTONIC. */
int64_t clock_ns(void);

#ifdef __cplusplus
}
#endif

#endif
