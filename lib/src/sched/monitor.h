/* The monitor is a thread that runs no jobs. It wakes the jobs whose deadlines pass, and while
 * workers pass boundaries it ticks. So a busy worker never reads the clock. */
#ifndef WEFT_MONITOR_H
#define WEFT_MONITOR_H

#include "sched/state.h"

int wf_monitor_start(weft_scheduler *s);
/* Also right if it was never started. */
void wf_monitor_stop(weft_scheduler *s);

/* Makes it look again by `time`. What it is to find, and a full fence, come first. */
void wf_monitor_nudge(weft_scheduler *s, int64_t time);

/* For a worker that has heard a tick. When none does, the ticks stop. */
void wf_monitor_keep_ticking(weft_scheduler *s);

#endif
