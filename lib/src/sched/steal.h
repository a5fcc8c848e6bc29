/* Looking for work on other workers. A stolen task lands in the thief's `taken`. */
#ifndef WEFT_STEAL_H
#define WEFT_STEAL_H

#include "sched/state.h"

/* One try at the near workers and a few others, for a task of level `lowest` or
 * above. Suspended jobs of normal priority are taken only with `fibers_too`. */
const struct task *wf_steal(struct worker *w, enum level lowest, bool fibers_too);

/* Any task of `level` that `victim` holds. */
const struct task *wf_steal_from(struct worker *w, struct worker *victim, enum level level);

/* Any task of `level` anywhere; clears the level's hint if there is none. */
const struct task *wf_steal_by_hint(struct worker *w, enum level level);

/* Whether a task that any worker may run is ready anywhere. Errs towards true. */
bool wf_work_to_steal(struct weft_scheduler *s);

#endif
