/* How many workers there are, which CPUs they get, and who is near whom. */
#ifndef WEFT_PLACEMENT_H
#define WEFT_PLACEMENT_H

#include "sched/state.h"

/* Sets worker_count and, with `pin`, chooses the CPUs. `workers` may be 0. */
int wf_placement_create(struct weft_scheduler *s, int workers, bool pin);
void wf_placement_free(struct weft_scheduler *s);

void wf_placement_find_near(struct worker *w);

/* Sends a worker's new thread to its CPU, or at least off the caller's. */
int wf_placement_start(struct weft_scheduler *s, pthread_t thread, int worker);

/* These do nothing unless workers are pinned. */
int wf_placement_bind(struct weft_scheduler *s, pthread_t thread, int worker);
void wf_placement_bind_caller(struct weft_scheduler *s);
void wf_placement_restore_caller(struct weft_scheduler *s);

/* For a thread that was started on demand, by whoever needed it: gives it the
 * affinity, scheduling policy and signal mask of the scheduler's creator. */
void wf_placement_inherit(const struct weft_scheduler *s);

#endif
