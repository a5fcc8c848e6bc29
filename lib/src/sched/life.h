/* A scheduler's life, for weft.c alone. The calls come in this order. */
#ifndef WEFT_LIFE_H
#define WEFT_LIFE_H

#include "sched/sched.h"

/* `config` is valid. Starts no thread and calls no service but adopt_memory. `*out` is set if it
 * needs wf_scheduler_free, after a failure too. */
int wf_scheduler_create(weft_scheduler **out, const weft_config *config,
                        const struct services *services, const struct parts *parts);
int wf_scheduler_start(weft_scheduler *s);

/* Runs what is left to its end. */
void wf_scheduler_drain(weft_scheduler *s);
/* No job is left, or none has been started. Ends the threads. */
void wf_scheduler_halt(weft_scheduler *s);
/* Once this returns, no thread calls a service any more. */
void wf_scheduler_free(weft_scheduler *s);

/* All but `stacks`. */
void wf_scheduler_count(const weft_scheduler *s, weft_stats *out);

/* In the child of a fork, which must not use the schedulers that exist. */
void wf_scheduler_after_fork(void);

#endif
