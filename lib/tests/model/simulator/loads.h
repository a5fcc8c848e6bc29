/* What the simulated machine runs. The loads use the public API alone. */
#ifndef WEFT_SIMULATOR_LOADS_H
#define WEFT_SIMULATOR_LOADS_H

#include "sched/sched.h" /* weft.h, with the simulator's atomics in its inline paths */

extern struct setting {
    int workers;
    int64_t grain; /* in ns */
} setting;

struct load {
    const char *name;
    /* One round, called from the root. Returns how many grains of work it did. */
    int64_t (*play)(void);
    bool needs_sleepers; /* each round begins after a long rest */
};

/* Ends with an empty row. */
extern const struct load loads[];

#endif
