#ifndef WEFT_PROGRESS_H
#define WEFT_PROGRESS_H

/* In the child of a fork: forgets the waiters of the parent's other threads. */
void wf_progress_after_fork(void);

/* Takes away every writer's excuse. None is given again while there is a wf_tracer. */
void wf_progress_watch_all(void);

#endif
