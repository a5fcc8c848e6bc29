/* A scheduler's threads do not survive a fork, so its child must not use it. */
#ifndef WEFT_PROCESS_H
#define WEFT_PROCESS_H

#include "sched/state.h"

/* Ties `s` to this process. */
void wf_process_adopt(struct weft_scheduler *s);

__attribute__((noreturn, cold)) void wf_fatal_after_fork(void);

#endif
