/* How a job leaves its worker. sched.h has the part that primitives use. */
#ifndef WEFT_PARK_H
#define WEFT_PARK_H

#include "sched/state.h"

/* Lets the worker run other work until the calling job, which has been made ready
 * or will be, is chosen again. */
void wf_suspend(struct worker *w);

#endif
