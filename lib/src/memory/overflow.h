/* Turns a fault in a stack's guard into a message. */
#ifndef WEFT_OVERFLOW_H
#define WEFT_OVERFLOW_H

#include "sched/state.h"

#define SIGNAL_STACK_SIZE ((size_t)256 << 10)

/* The handler is in place while any scheduler wants it. */
void wf_overflow_handler_retain(void);
void wf_overflow_handler_release(void);
void wf_overflow_handler_after_fork(void);

/* Lends the worker's signal stack to the calling thread, unless that has one.
 * Returns whether it has to be taken back. */
bool wf_signal_stack_lend(const struct worker *w);
void wf_signal_stack_take_back(void);

#endif
