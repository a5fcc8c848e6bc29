/* The counter that releases a job in the dependency style. */
#ifndef SCENARIOS_DEPENDENCY_H
#define SCENARIOS_DEPENDENCY_H

#include <stdbool.h>

struct dependency {
    int missing;
};

/* Call it before any of the inputs can arrive. */
static inline void dependency_arm(struct dependency *dependency, int inputs)
{
    __atomic_store_n(&dependency->missing, inputs, __ATOMIC_RELAXED);
}

/* One input has arrived. True for the last, whose caller then sees what all the
 * others wrote and must run or spawn the job. The load spares that caller a
 * locked instruction. */
static inline bool dependency_arrive(struct dependency *dependency)
{
    return __atomic_load_n(&dependency->missing, __ATOMIC_ACQUIRE) == 1 ||
           __atomic_sub_fetch(&dependency->missing, 1, __ATOMIC_ACQ_REL) == 0;
}

#endif
