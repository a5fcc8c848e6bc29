/* Running tasks, in the worker's loop or inside a wait. */
#ifndef WEFT_JOB_H
#define WEFT_JOB_H

#include "sched/state.h"

/* Runs a task of the worker's level to its end. Returns the worker that the fiber is then on. */
struct worker *wf_run(struct worker *w, const struct task *task);

/* Waits until `c` is zero, and meanwhile runs the tasks that count on it, as far as that is safe.
 */
void wf_join(struct worker *w, weft_counter *c, const char *call);

/* The same, but begins with `first`, which is in no queue. */
void wf_run_and_join(struct worker *w, enum level level, const struct task *first,
                     const char *call);

#endif
