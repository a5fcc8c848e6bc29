/* Samples with known costs, and their summary as summary.json has it. */
#ifndef BENCH_ANALYSIS_TESTS_MADE_UP_H
#define BENCH_ANALYSIS_TESTS_MADE_UP_H

#include "results/results.h"

#include <stdint.h>

/* Zeroed fields mean: "fibers" on equal tasks of "pipeline", width 8, slope 1, 9 rounds, no noise,
 * two cores, 50 ns from core to core. */
typedef struct made_up {
    const char *executor, *scenario;
    bool uneven;
    int width, cores;
    double c_ns, slope;
    int first_round, rounds;
    double noise;       /* each time is off by up to this share */
    double block_noise; /* likewise, but the same for all executors of a block */
    double latency_ns, far_latency_ns;
    double futex_calls; /* for each segment */
    uint64_t seed;
} made_up;

enum { MADE_UP_GRAINS = 7 }; /* 50 ns, 250 ns, 1 µs, 10 µs, 25 µs, 100 µs and 1 ms */
enum { MADE_UP_ROUNDS = 9 };

results made_up_results(void);
/* Of `weft-bench claims` on two of eight CPUs, or with these members in its record. */
results made_up_claims(const char *members);

/* One sample of the curve. */
sample made_up_sample(made_up of, double grain_ns, double efficiency, long round);
/* Adds the whole curve, and finds the states anew. */
void made_up_add(results *r, made_up of);

/* `members` is a JSON object of further ones. */
void add_probe_sample(results *r, const char *operation, const char *implementation, int round,
                      double value, const char *members);
/* MADE_UP_ROUNDS samples, spread evenly to this share on each side of the median. */
void add_probe(results *r, const char *operation, const char *implementation, double median,
               double spread, const char *members);

json_t *document_of(results *r);
const json_t *row_with(const json_t *rows, const char *key, const char *text);

#endif
