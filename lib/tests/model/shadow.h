/* What the model remembers about each word of memory, and the checks on each access. */
#ifndef WEFT_MODEL_SHADOW_H
#define WEFT_MODEL_SHADOW_H

#include <stddef.h>

#include "threads.h"

/* For each thread, a count of its operations. */
struct clock {
    uint32_t of[MAX_THREADS];
};

enum { ACCESS_WRITES = 1, ACCESS_IS_PLAIN = 2 };

struct location;

void shadow_reset(void);

/* Fails on a data race or on freed memory. The access lies within one aligned
 * 8-byte word, and `after` has happened before it. Returns the head of that
 * word's list of atomic locations. */
struct location **shadow_access(uintptr_t address, size_t size, unsigned kind,
                                const struct clock *after, uint32_t caller);

/* Any later access fails. The memory must not be used again in this run. */
void shadow_forbid(const void *memory, size_t size);

#endif
