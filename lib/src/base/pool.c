#include "base/pool.h"

static void move_batch(struct pool *pool, struct spares *from, struct spares *to)
{
    latch_close(&pool->latch);
    for (int moved = 0; moved < POOL_BATCH && from->first; moved++)
        spares_push(to, spares_pop(from));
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
