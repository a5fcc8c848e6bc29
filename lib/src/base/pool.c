#include "base/pool.h"

static void move_batch(struct pool *pool, struct spares *from, struct spares *to)
{
    latch_close(&pool->latch);
    for (int moved = 0; moved < POOL_BATCH && from->first; moved++)
        spares_push(to, spares_pop(from));
    if (pool->unused > pool->spares.count)
        pool->unused = pool->spares.count;
    if (pool->stale > pool->unused)
        pool->stale = pool->unused;
    latch_open(&pool->latch);
}

void wf_pool_draw(struct pool *pool, struct spares *own)
{
    move_batch(pool, &pool->spares, own);
}

void wf_pool_return(struct pool *pool, struct spares *own)
{
    move_batch(pool, own, &pool->spares);
}

void wf_pool_age(struct pool *pool)
{
    latch_close(&pool->latch);
    pool->stale = pool->unused;
    pool->unused = pool->spares.count;
    latch_open(&pool->latch);
}

struct spare *wf_pool_take_stale(struct pool *pool)
{
    latch_close(&pool->latch);
    struct spare *spare = pool->stale > 0 ? spares_pop(&pool->spares) : NULL;
    if (spare)
        pool->stale--, pool->unused--;
    latch_open(&pool->latch);
    return spare;
}
