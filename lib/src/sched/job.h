/* Running jobs. */
#ifndef WEFT_JOB_H
#define WEFT_JOB_H

#include "sched/state.h"

/* Runs a job or a range to its end. Returns the worker that the fiber is then on. */
struct worker *wf_run(struct worker *w, const struct task *task);

/* Waits for `c`, and meanwhile runs the jobs that count on it, as far as that is safe. */
void wf_join(struct worker *w, weft_counter *c, int64_t at_most, const char *call);

/* The same, but begins with `first`, a task that is in no queue. */
void wf_run_and_join(struct worker *w, const struct task *first, const char *call);

#endif
