/* Guarded stacks, cut from large mappings and kept until the scheduler ends. */
#ifndef WEFT_STACK_H
#define WEFT_STACK_H

#include "sched/state.h"

/* No frame of 64 KiB can step over this. */
#define STACK_GUARD_SIZE ((size_t)68 << 10)

void wf_stacks_init(struct stacks *stacks);
void wf_stacks_free(struct stacks *stacks);

/* A fiber that begins with entry(fiber), on a stack of stack_size and some
 * headroom. NULL: out of memory or mappings, which wf_stacks_exhausted reports. */
struct fiber *wf_fiber_create(struct weft_scheduler *s, void (*entry)(void *));
struct fiber *wf_fiber_create_root(struct weft_scheduler *s, void (*entry)(void *));
__attribute__((noreturn)) void wf_stacks_exhausted(struct weft_scheduler *s);

#endif
