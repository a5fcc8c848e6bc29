/* What a worker does between running dry and going to sleep. */
#ifndef WEFT_SEARCH_H
#define WEFT_SEARCH_H

#include "sched/state.h"

/* Polls its own sources and other workers'. NULL: it is time to sleep, or to stop serving. */
const struct task *wf_search(struct worker *w);

/* Sets how long the next searches last, from how long the worker slept after one. */
void wf_search_learn(struct worker *w, int64_t slept_ns);

#endif
