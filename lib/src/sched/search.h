/* What a worker does between running dry and going to sleep. */
#ifndef WEFT_SEARCH_H
#define WEFT_SEARCH_H

#include "sched/state.h"

void wf_search_init(struct worker *w);

/* The first few polls, which write nothing shared. A job that is parking makes them on its own
 * stack, since its wait may be over by then. */
struct choice wf_search_briefly(struct worker *w);

/* No choice: it is time to sleep, or to stop serving. */
struct choice wf_search(struct worker *w);

/* Sets how long the next searches last, from how long the worker slept after one. */
void wf_search_learn(struct worker *w, int64_t slept_ns);

#endif
