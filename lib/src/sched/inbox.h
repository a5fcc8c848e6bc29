/* How work reaches a worker from other threads: the inbox for any worker, the one for the main
 * thread, and each worker's mail. Whoever posts rings a bell, so busy workers never look. */
#ifndef WEFT_INBOX_H
#define WEFT_INBOX_H

#include "sched/state.h"

/* Raises `raise`, which may be NULL, unless it fails for lack of memory. */
bool wf_post_job(weft_scheduler *s, enum level level, const struct task *task, weft_counter *raise);

/* Sends a suspended job to where it may run. */
void wf_post_fiber(weft_scheduler *s, struct fiber *fiber);

/* See list_take. */
struct fiber *wf_inbox_take(struct inbox *inbox, enum level level, const void *done);

static inline bool inbox_is_empty(const struct inbox *inbox, enum level level)
{
    return list_is_empty(&inbox->woken[level]) && queue_length(&inbox->jobs[level]) == 0;
}

/* Whether an inbox holds something that only `w` can run. */
bool wf_has_mail(const struct worker *w);

void wf_inbox_free(struct inbox *inbox);

/* Bracket a call by a thread that is no worker of `s`. Beginning needs something
 * else to keep `s` alive, such as one of its jobs that still waits. */
void wf_visit_begin(weft_scheduler *s);
void wf_visit_end(weft_scheduler *s);
void wf_await_visitors(weft_scheduler *s);

#endif
