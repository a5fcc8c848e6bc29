/* Spare stacks, or spare arenas: a few with each worker, the rest with the
 * scheduler. They move between the two in batches. Zeroed means empty. */
#ifndef WEFT_POOL_H
#define WEFT_POOL_H

#include <stddef.h>

#include "base/latch.h"

#ifndef POOL_BATCH
#define POOL_BATCH 32
#endif

struct spare {
    struct spare *next;
};

struct spares {
    struct spare *first;
    size_t count;
};

struct pool {
    uint64_t latch;
    struct spares spares;
    /* How many have lain here since the last wf_pool_age, and since the one before. */
    size_t unused, stale;
};

/* Each moves up to POOL_BATCH spares. */
void wf_pool_draw(struct pool *pool, struct spares *own);
void wf_pool_return(struct pool *pool, struct spares *own);

void wf_pool_age(struct pool *pool);
/* NULL if none is stale. */
struct spare *wf_pool_take_stale(struct pool *pool);

static inline struct spare *spares_pop(struct spares *spares)
{
    struct spare *spare = spares->first;
    if (spare) {
        spares->first = spare->next;
        store_relaxed(&spares->count, spares->count - 1);
    }
    return spare;
}

static inline void spares_push(struct spares *spares, struct spare *spare)
{
    spare->next = spares->first;
    spares->first = spare;
    store_relaxed(&spares->count, spares->count + 1);
}

static inline struct spare *pool_take(struct pool *pool, struct spares *own)
{
    if (unlikely(!own->first))
        wf_pool_draw(pool, own);
    return spares_pop(own);
}

/* `spare` itself stays in `own`, so a fiber can give itself up before it switches away. */
static inline void pool_give(struct pool *pool, struct spares *own, struct spare *spare)
{
    if (unlikely(own->count >= 2 * (size_t)POOL_BATCH))
        wf_pool_return(pool, own);
    spares_push(own, spare);
}

#endif
