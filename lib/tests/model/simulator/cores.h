/* A machine of simulated cores, one for each thread. docs/scaling.md has the costs' sources. */
#ifndef WEFT_SIMULATOR_CORES_H
#define WEFT_SIMULATOR_CORES_H

#include "threads.h"

/* Clocks count picoseconds. */
#define NS INT64_C(1000)

extern struct machine {
    int cores_per_cache; /* consecutive workers that are near each other */
    int64_t taken_lines; /* writes so far that took a line away from another core */
} machine;

/* The running core's. */
extern int64_t core_clock;

/* Lets all cores whose clocks are behind this one's catch up. */
void core_keep_in_step(void);
/* The set of cores that shares a cache, and has the running one. */
void cores_near(int *first, int *end);

#endif
