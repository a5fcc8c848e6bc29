/* What is timed. An operation fixes all that its implementations must have in common: the cores,
 * the number of parties and the size of the job. */
#ifndef BENCH_RUNNER_OPERATIONS_H
#define BENCH_RUNNER_OPERATIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum operation_flags {
    /* Only `claims` takes it, and it is no row of the table of costs. */
    FOR_CLAIMS = 1,
    /* `parties` is the number for each core. */
    PER_CORE = 2,
    /* Each party must stay on a core of its own, wherever its runtime would rather put it. */
    APART = 4,
    /* Runs once, with no warm-up and exactly `min_count` repetitions. */
    ONCE = 8,
    /* Uses what there is if the machine has fewer than `cores`. */
    FEWER_CORES_DO = 16,
    /* Each repetition is timed on its own; in every party, if there are some for each core. */
    DELAYS = 32,
    /* The sample keeps each delay, since one sample has too few for a high percentile. */
    KEEP_DELAYS = 64,
};

/* One more flag: it runs on two CPUs at this `distance` (support/cores.h), not on the first two. */
#define AT_DISTANCE(distance) ((distance) << 16)
#define DISTANCE_OF(operation) ((operation)->flags >> 16)

enum { EVERY_CORE = 1 << 20 };

struct operation {
    const char *name;
    /* Operations that differ only in their parameter share a family, and its code. */
    const char *family;
    const char *what;
    int cores;
    int parties;
    int64_t parameter;
    /* The fewest repetitions in a sample, however long they take. */
    long min_count;
    unsigned flags;
};

extern const struct operation operations[];
extern const size_t operation_count;

/* NULL if there is none of that name. */
const struct operation *operation_named(const char *name);

/* How many of `available` cores it runs on; 0 if they are too few. */
int operation_cores(const struct operation *operation, int available);

enum { PROBE_ID_SIZE = 80 };

/* OPERATION.IMPLEMENTATION, but for the few probes that have a name of their own. */
void probe_id(char id[PROBE_ID_SIZE], const char *operation, const char *implementation);

#endif
