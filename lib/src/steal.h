/* Looking for work on other workers. A stolen task lands in the thief's `taken`. */
#ifndef WEFT_STEAL_H
#define WEFT_STEAL_H

#include "state.h"

/* Polls its own sources and other workers'. NULL: it is time to sleep, or to stop serving. */
const struct task *wf_search(struct worker *w);

/* Sets how long the next searches last, from how long the worker slept after one. */
void wf_search_learn(struct worker *w, int64_t slept_ns);

/* One try at other workers' tasks of level `lowest` or above. */
const struct task *wf_steal_for_yield(struct worker *w, enum level lowest);

/* Any task of `level` that `victim` holds. */
const struct task *wf_steal_from(struct worker *w, struct worker *victim, enum level level);

/* Any task of `level` anywhere; clears the level's hint if there is none. */
const struct task *wf_steal_by_hint(struct worker *w, enum level level);

/* Whether a task that any worker may run is ready anywhere. Errs towards true. */
bool wf_work_to_steal(struct weft_scheduler *s);

#endif
