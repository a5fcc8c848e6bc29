/* A thread's time as a worker. */
#ifndef WEFT_WORKER_H
#define WEFT_WORKER_H

#include "sched/state.h"

/* Each fiber but the root's begins here. */
void wf_worker_loop(void *fiber);

struct fiber *wf_worker_new_fiber(struct worker *w);

/* A fiber that is in the worker's loop. It runs the worker's `handed` task, if any, first. */
static inline struct fiber *worker_spare_fiber(struct worker *w)
{
    struct spare *spare = pool_take(w->scheduler->spare_fibers, w->spare_fibers);
    return likely(spare) ? CONTAINER_OF(spare, struct fiber, spare) : wf_worker_new_fiber(w);
}

/* Lets the worker run other tasks until the calling job, which has been made ready
 * or will be, is chosen again. Returns the worker that it is then on. */
struct worker *wf_suspend(struct worker *w);

/* Makes the calling thread this worker until it is dismissed. It begins on `first`, if given. */
void wf_worker_serve(struct worker *w, struct fiber *first);

#endif
