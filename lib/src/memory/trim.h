/* What a scheduler keeps for its next jobs, and how it gives that back after a burst.
 *
 * Once in a period a worker that has nothing to do moves its spares to the shared pools. What
 * lies in a pool for a whole period is freed. That needs no worker to rest for long, so it also
 * works under a frame loop, and it ends when the pools are empty, so that rest is free. */
#ifndef WEFT_TRIM_H
#define WEFT_TRIM_H

#include "memory/stack.h"

#ifndef TRIM_PERIOD_NS
#define TRIM_PERIOD_NS INT64_C(1000000000)
#endif

/* Of a worker, and private to the thread that serves as it. */
struct own_reserves {
    OWN_LINES struct spares fibers;
    struct spares arenas;
    int64_t trim_due; /* 0 while there is nothing to give back */
};

/* Of a scheduler. */
struct reserves {
    struct own_reserves *own;
    int workers;
    size_t scratch_size;
    OWN_LINES struct stacks stacks;
    struct pool arenas;
    int64_t next_ageing; /* under the stacks' walk lock */
};

/* `shared` is zeroed, and may be freed without this or after it has failed for lack of memory. */
bool wf_reserves_init(struct reserves *shared, int workers, size_t stack_size, size_t scratch_size);
void wf_reserves_free(struct reserves *shared);

/* When wf_trim will next have work; INT64_MAX for never. */
int64_t wf_trim_due(struct reserves *shared, int worker);

/* For a worker that is about to rest, on its thread's own stack. Works for about a millisecond
 * at most, and returns when to call it again, as wf_trim_due does. */
int64_t wf_trim(struct reserves *shared, int worker);

#endif
