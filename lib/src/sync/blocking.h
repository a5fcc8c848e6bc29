/* Helper threads, for calls that block in the kernel. */
#ifndef WEFT_BLOCKING_H
#define WEFT_BLOCKING_H

#include "sched/state.h"

void wf_helpers_init(struct helpers *helpers);
/* Ends the threads. No call is pending. */
void wf_helpers_free(struct helpers *helpers);

#endif
