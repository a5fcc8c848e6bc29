#include "memory/trim.h"

#include <string.h>

#include "memory/scratch.h"

/* Freeing goes on for this long before the worker looks for jobs again. */
#define SLICE_NS 500000

/* A worker keeps one fiber, so that waking up needs no memory. */
static bool has_surplus(struct reserves *shared, const struct own_reserves *own)
{
    return own->fibers.count > 1 || own->arenas.count > 0 ||
           load_relaxed(&shared->stacks.pool.spares.count) > 0 ||
           load_relaxed(&shared->arenas.spares.count) > 0;
}

int64_t wf_trim_due(struct reserves *shared, int worker)
{
    struct own_reserves *own = &shared->own[worker];
    if (!own->trim_due && has_surplus(shared, own))
        own->trim_due = wf_now() + TRIM_PERIOD_NS;
    return own->trim_due ? own->trim_due : INT64_MAX;
}

static void return_all(struct pool *pool, struct spares *own)
{
    while (own->first)
        wf_pool_return(pool, own);
}

/* Returns whether more is to be freed now. */
static bool free_stale(struct reserves *shared, int64_t now)
{
    if (now >= shared->next_ageing) {
        shared->next_ageing = now + TRIM_PERIOD_NS;
        wf_pool_age(&shared->stacks.pool);
        wf_pool_age(&shared->arenas);
    }
    for (int64_t end = now + SLICE_NS; now < end; now = wf_now()) {
        struct spare *spare = wf_pool_take_stale(&shared->arenas);
        if (spare)
            wf_scratch_free(spare);
        else if ((spare = wf_pool_take_stale(&shared->stacks.pool)))
            wf_fiber_free(&shared->stacks, spare);
        else
            return false;
    }
    return true;
}

int64_t wf_trim(struct reserves *shared, int worker)
{
    struct own_reserves *own = &shared->own[worker];
    int64_t due = wf_trim_due(shared, worker);
    int64_t now = due == INT64_MAX ? 0 : wf_now();
    if (now < due)
        return due;
    struct spare *kept = spares_pop(&own->fibers);
    return_all(&shared->stacks.pool, &own->fibers);
    return_all(&shared->arenas, &own->arenas);
    if (kept)
        spares_push(&own->fibers, kept);

    /* A dump may take long, and a worker must not wait for it. */
    own->trim_due = 0;
    if (wf_try_lock(&shared->stacks.walk_lock)) {
        if (free_stale(shared, now))
            own->trim_due = now;
        wf_unlock(&shared->stacks.walk_lock);
    }
    return wf_trim_due(shared, worker);
}

bool wf_reserves_init(struct reserves *shared, int workers, size_t stack_size, size_t scratch_size)
{
    size_t size = (size_t)workers * sizeof *shared->own;
    shared->own = wf_allocate_aligned(_Alignof(struct own_reserves), size);
    if (!shared->own)
        return false;
    memset(shared->own, 0, size);
    shared->workers = workers;
    shared->scratch_size = scratch_size;
    wf_stacks_init(&shared->stacks, stack_size);
    return true;
}

void wf_reserves_free(struct reserves *shared)
{
    for (int i = 0; i < shared->workers; i++)
        return_all(&shared->arenas, &shared->own[i].arenas);
    wf_free_aligned(shared->own);
    for (struct spare *spare; (spare = spares_pop(&shared->arenas.spares));)
        wf_scratch_free(spare);
    wf_stacks_free(&shared->stacks);
}
