/* Where the stacks of stack.c come from: slabs.c cuts them from large mappings, and
 * system_stacks.c leaves them to a switch that brings its own. */
#ifndef WEFT_SUPPLY_H
#define WEFT_SUPPLY_H

#include "memory/stack.h"
#include "sched/sched.h"

/* Beyond stack_size, for the frames of jobs whose waits run other jobs. */
#define HEADROOM ((size_t)64 << 10)
/* What the library itself may put on a stack between such a wait and its job. */
#define INLINE_FRAMES ((size_t)2 << 10)

/* A fiber, and what only this folder knows of it. */
struct stack {
    struct fiber fiber;
    struct fiber **link; /* what points to it in the list of all fibers */
    bool is_root;
    void *source; /* the supply's own */
};

/* These two hold the stacks' lock. A new one is zeroed, but for its context and bounds.
 * NULL on failure. */
struct stack *wf_supply_make(struct stacks *stacks, size_t size, void (*entry)(void *));
/* `more_follow`: so will all others, so the pages need not go back one by one. */
void wf_supply_unmake(struct stacks *stacks, struct stack *stack, bool more_follow);

/* The most bytes that it has used, in whole pages. */
size_t wf_supply_depth(const struct stack *stack);

/* What can make the supply run out. */
extern const char wf_supply_limits[];

static inline void fiber_set_bounds(struct fiber *fiber, const struct stacks *stacks, char *bottom,
                                    const char *top)
{
    fiber->bottom = bottom;
    fiber->size = (size_t)(top - bottom);
    fiber->inline_limit = bottom + stacks->stack_size + INLINE_FRAMES;
}

#endif
