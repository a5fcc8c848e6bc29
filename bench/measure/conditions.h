/* What the machine did around a sample: the only grounds on which one is ever set aside. */
#ifndef BENCH_MEASURE_CONDITIONS_H
#define BENCH_MEASURE_CONDITIONS_H

#include "results/sample.h"

/* Nanoseconds for a cache line to go one way between two CPUs. Takes about a millisecond.
 * NAN if the two could not be had at the same time. */
double conditions_latency(int cpu, int other_cpu);

/* A clock of the time that other programs spend on these CPUs. Only differences mean anything,
 * and those only to the kernel's tick. */
double conditions_other_load_ns(const int *cpus, int cpu_count);

typedef struct conditions {
    const int *cpus;
    int cpu_count;
    double began_s, latency_ns, steal_ns, throttled_ns, other_load_ns;
} conditions;

/* Call these around a sample on `cpus`. The latency is that between the first two, and the far
 * one that between the first and the last. */
conditions conditions_begin(const int *cpus, int cpu_count);
sample_conditions conditions_end(const conditions *before);

#endif
