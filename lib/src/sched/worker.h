/* A thread's time as a worker. */
#ifndef WEFT_WORKER_H
#define WEFT_WORKER_H

#include "sched/state.h"

/* Each fiber but the root's begins here. */
void wf_worker_loop(void *fiber);

struct fiber *wf_worker_new_fiber(struct worker *w);

/* A fiber that is in the worker's loop. It begins with the worker's `handed` choice, if any. */
static inline struct fiber *worker_spare_fiber(struct worker *w)
{
    struct spare *spare = pool_take(w->scheduler->spares, w->spares);
    return likely(spare) ? CONTAINER_OF(spare, struct fiber, spare) : wf_worker_new_fiber(w);
}

/* In the child of a fork, where a job is a plain thread. */
void wf_worker_forget(void);

/* Makes the calling thread this worker until it is dismissed. It begins on `first`, if given. */
void wf_worker_serve(struct worker *w, struct fiber *first);

#endif
