/* Taking work from other workers. A stolen task lands in the thief's `taken`. */
#ifndef WEFT_STEAL_H
#define WEFT_STEAL_H

#include "sched/state.h"

/* How far a thief goes. Each includes those before. */
enum reach {
    REACH_TASKS,  /* of normal priority */
    REACH_FIBERS, /* ready ones, and any priority; and it asks a victim that is private */
    REACH_POLLED, /* even those that still wait, which then stop polling */
};

/* The near workers in order, then some others, and round again. */
struct worker *wf_victim(struct worker *w, unsigned turn);

/* Work of level `lowest` or above. */
struct choice wf_steal(struct worker *w, struct worker *victim, enum level lowest,
                       enum reach reach);

/* Public work of `level` anywhere. Clears the level's hint if there is none. */
struct choice wf_steal_by_hint(struct worker *w, enum level level);

#endif
