/* Weak memory: what a load may return, and which plain accesses are races. */
#ifndef WEFT_MODEL_MEMORY_H
#define WEFT_MODEL_MEMORY_H

#include <stddef.h>

#include "threads.h"

/* Starts a run. No store stays hidden for longer than `drain_ns`. */
void memory_begin(int64_t drain_ns);

/* All that thread `from` has done comes before what thread `to` does next. */
void memory_order_threads(int from, int to);

/* The fence that is part of a futex call. */
void memory_fence(void);

void memory_plain_access(const void *address, size_t size, bool write, uint32_t caller);

#endif
