/* A scheduler's fibers, each with a guarded stack. */
#ifndef WEFT_STACK_H
#define WEFT_STACK_H

#include "base/lock.h"
#include "base/pool.h"

struct fiber;

/* No frame of 64 KiB can step over this. */
#define STACK_GUARD_SIZE ((size_t)68 << 10)

struct stacks {
    struct pool pool;
    size_t stack_size;
    struct lock walk_lock; /* while it is held, no fiber is freed */
    size_t deepest_freed;  /* under the walk lock */

    struct lock lock;     /* guards the rest */
    struct fiber *newest; /* released, for walkers */
    size_t count;         /* may be read without the lock */
    int64_t created;
    struct slab *with_room;
    enum guard_method guard_method;
};

/* `stacks` is zeroed. */
void wf_stacks_init(struct stacks *stacks, size_t stack_size);
void wf_stacks_free(struct stacks *stacks);

/* A fiber that begins with entry(fiber), on a stack of stack_size and some
 * headroom. NULL: out of memory or mappings, which wf_stacks_exhausted reports. */
struct fiber *wf_fiber_create(struct stacks *stacks, bool is_root, void (*entry)(void *));
__attribute__((noreturn)) void wf_stacks_exhausted(struct stacks *stacks);

/* Gives a spare fiber back to the system. The caller is on a walk. */
void wf_fiber_free(struct stacks *stacks, struct spare *spare);

/* Returns the newest fiber, from which `older` leads to the others. One walk runs at a time. */
struct fiber *wf_stacks_begin_walk(struct stacks *stacks);
void wf_stacks_end_walk(struct stacks *stacks);

#endif
