/* Job-local storage. */
#ifndef WEFT_LOCALS_H
#define WEFT_LOCALS_H

#include "sched/sched.h"

/* Runs the destructors as part of `job`, which may wait in them. */
void wf_locals_destroy(struct job *job);

#endif
