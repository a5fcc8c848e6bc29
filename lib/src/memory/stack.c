#include "memory/stack.h"

#include <stdlib.h>

#include "debug/tools.h"
#include "os/fatal.h"

/* Beyond stack_size, for the frames of jobs whose waits run other jobs. */
#define HEADROOM ((size_t)64 << 10)
/* What the library itself may put on a stack between such a wait and its job. */
#define INLINE_FRAMES ((size_t)2 << 10)
#define ROOT_STACK_SIZE ((size_t)8 << 20)
#define LARGEST_SLAB ((size_t)64 << 20)

/* Tops are staggered, or the hot ends of all stacks would share a few cache sets. */
enum { STAGGER_STEP = 3 * CACHE_LINE, STAGGER_STEPS = 11 };

struct slab {
    struct slab *older;
    char *base;
    size_t size, used;
};

void wf_stacks_init(struct stacks *stacks)
{
    /* Valgrind would not know that it cannot read a guard region. */
    stacks->guard_method = wf_tools_under_valgrind() ? GUARD_BY_PROTECTION : GUARD_UNTRIED;
}

void wf_stacks_free(struct stacks *stacks)
{
    for (struct fiber *fiber = stacks->newest; fiber; fiber = fiber->older)
        wf_tools_remove_fiber(fiber);
    while (stacks->slabs) {
        struct slab *slab = stacks->slabs;
        stacks->slabs = slab->older;
        wf_unmap(slab->base, slab->size);
        free(slab);
    }
}

/* Slabs grow with the number of stacks, up to a limit. */
static struct slab *slab_with_room(struct stacks *stacks, size_t span)
{
    if (stacks->slabs && stacks->slabs->size - stacks->slabs->used >= span)
        return stacks->slabs;
    size_t count = stacks->count + 4;
    if (count > LARGEST_SLAB / span)
        count = span < LARGEST_SLAB / 8 ? LARGEST_SLAB / span : 1;
    struct slab *slab = malloc(sizeof *slab);
    char *base = slab ? wf_map(count * span) : NULL;
    if (!base) {
        free(slab);
        return NULL;
    }
    *slab = (struct slab){.older = stacks->slabs, .base = base, .size = count * span};
    stacks->slabs = slab;
    return slab;
}

static struct fiber *cut_stack(struct weft_scheduler *s, size_t size, void (*entry)(void *))
{
    struct stacks *stacks = &s->stacks;
    size_t guard = wf_round_to_pages(STACK_GUARD_SIZE);
    size_t span = guard + wf_round_to_pages(size + HEADROOM);
    struct slab *slab = slab_with_room(stacks, span);
    if (!slab || !wf_guard(slab->base + slab->used, guard, &stacks->guard_method))
        return NULL;
    char *bottom = slab->base + slab->used + guard;
    slab->used += span;

    size_t header = (sizeof(struct fiber) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    char *top = slab->base + slab->used - stacks->count % STAGGER_STEPS * STAGGER_STEP - header;
    struct fiber *fiber = (struct fiber *)top;
    fiber->bottom = bottom;
    fiber->size = (size_t)(top - bottom);
    fiber->inline_limit = bottom + s->stack_size + INLINE_FRAMES;
    fiber->id = (int64_t)stacks->count;
    fiber->older = stacks->newest;
    wf_context_make(&fiber->context, bottom, fiber->size, entry, fiber);
    wf_tools_add_fiber(fiber);
    store_relaxed(&stacks->count, stacks->count + 1);
    store_release(&stacks->newest, fiber);
    return fiber;
}

static struct fiber *create(struct weft_scheduler *s, size_t size, void (*entry)(void *))
{
    wf_lock(&s->stacks.lock);
    struct fiber *fiber = cut_stack(s, size, entry);
    wf_unlock(&s->stacks.lock);
    return fiber;
}

struct fiber *wf_fiber_create(struct weft_scheduler *s, void (*entry)(void *))
{
    return create(s, s->stack_size, entry);
}

struct fiber *wf_fiber_create_root(struct weft_scheduler *s, void (*entry)(void *))
{
    return create(s, s->stack_size > ROOT_STACK_SIZE ? s->stack_size : ROOT_STACK_SIZE, entry);
}

void wf_stacks_exhausted(struct weft_scheduler *s)
{
    wf_fatal("a wait needs another stack, and after %zu stacks of %zu KiB the system gives no "
             "more. The limit is vm.max_map_count (two mappings a stack before Linux 6.13), "
             "RLIMIT_AS (ulimit -v) or memory: raise it, lower weft_config.stack_size, or let "
             "fewer jobs wait at once",
             load_relaxed(&s->stacks.count), s->stack_size >> 10);
}

static size_t depth_of(const struct fiber *fiber)
{
    return wf_stack_depth(fiber->bottom, wf_round_to_pages(fiber->size + sizeof *fiber));
}

size_t weft_deepest_stack(weft_scheduler *s)
{
    size_t deepest = 0;
    for (struct fiber *fiber = load_acquire(&s->stacks.newest); fiber; fiber = fiber->older) {
        size_t depth = fiber == load_relaxed(&s->root.fiber) ? 0 : depth_of(fiber);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest;
}
