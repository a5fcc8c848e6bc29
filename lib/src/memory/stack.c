#include "memory/stack.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "debug/tools.h"
#include "os/fatal.h"

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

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

size_t wf_round_to_pages(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

void *wf_reserve(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* Or the first touch could commit 2 MiB. A kernel without huge pages refuses. */
    (void)madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

void wf_stacks_init(struct stacks *stacks)
{
    pthread_mutex_init(&stacks->mutex, NULL);
    /* Valgrind would not know that it cannot read a guard region. */
    stacks->guard_regions = !wf_tools_under_valgrind();
}

void wf_stacks_free(struct stacks *stacks)
{
    for (struct fiber *fiber = stacks->newest; fiber; fiber = fiber->older)
        wf_tools_remove_fiber(fiber);
    while (stacks->slabs) {
        struct slab *slab = stacks->slabs;
        stacks->slabs = slab->older;
        munmap(slab->base, slab->size);
        free(slab);
    }
    pthread_mutex_destroy(&stacks->mutex);
}

/* Emulators accept advice that they do not know, so let the kernel try to read. */
static bool faults(void *address)
{
    return syscall(SYS_futex, address, FUTEX_WAIT_PRIVATE, 1, NULL) != 0 && errno == EFAULT;
}

static bool install_guard(struct stacks *stacks, char *guard, size_t size)
{
    if (stacks->guard_regions) {
        if (madvise(guard, size, MADV_GUARD_INSTALL) == 0 && (stacks->count > 0 || faults(guard)))
            return true;
        stacks->guard_regions = false;
    }
    return mprotect(guard, size, PROT_NONE) == 0;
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
    char *base = slab ? wf_reserve(count * span) : NULL;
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
    if (!slab || !install_guard(stacks, slab->base + slab->used, guard))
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
    pthread_mutex_lock(&s->stacks.mutex);
    struct fiber *fiber = cut_stack(s, size, entry);
    pthread_mutex_unlock(&s->stacks.mutex);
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

/* Stacks grow down and keep their pages, so the lowest resident one marks the depth. */
static size_t depth_of(const struct fiber *fiber)
{
    size_t page = wf_round_to_pages(1);
    size_t pages = wf_round_to_pages(fiber->size + sizeof *fiber) / page;
    unsigned char resident[128];
    for (size_t first = 0; first < pages; first += sizeof resident) {
        size_t count = pages - first < sizeof resident ? pages - first : sizeof resident;
        if (mincore(fiber->bottom + first * page, count * page, resident) != 0)
            return 0;
        for (size_t i = 0; i < count; i++)
            if (resident[i] & 1)
                return (pages - first - i) * page;
    }
    return 0;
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
