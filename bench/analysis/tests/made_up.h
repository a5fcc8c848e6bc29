/* Sweep samples with a known c. */
#ifndef BENCH_TESTS_MADE_UP_H
#define BENCH_TESTS_MADE_UP_H

#include "results/results.h"

#include <stdint.h>

/* Zeroed fields mean: "fibers", width 8, slope 1, 9 rounds, no noise, 50 ns from core to core. */
typedef struct made_up {
    const char *executor;
    int width;
    double c_ns, slope;
    int first_round, rounds;
    double noise;       /* each time is off by up to this share */
    double block_noise; /* likewise, but the same for all executors of a block */
    double latency_ns;
    uint64_t seed;
} made_up;

enum { MADE_UP_GRAINS = 7 }; /* 50 ns, 250 ns, 1 µs, 5 µs, 25 µs, 100 µs and 1 ms */

results made_up_results(void);
/* Adds a curve of `pipeline` on two cores, and finds the states anew. */
void made_up_add(results *r, made_up curve);

#endif
