#include "memory/scratch.h"

#include <stdalign.h>

#include "debug/leaks.h"
#include "debug/tools.h"
#include "os/fatal.h"
#include "sched/sched.h"

/* What an arena keeps committed for the next job: faulting it in again would
 * cost more than most jobs do. */
#define KEPT_BYTES ((size_t)1 << 20)
#define COMMIT_STEP ((size_t)64 << 10)
/* Under a memory checker: the gap after each allocation, and how far beyond the
 * highest one the arena is marked as forbidden. */
#define RED_ZONE 32
#define FORBIDDEN_AHEAD ((size_t)4 << 10)

enum { ARENAS = 2 };

struct weft_arena {
    char *base;
    size_t used, committed, size;
    size_t most_used; /* as of the last rewind */
    bool checked;
};

/* The head of one mapping, which the arenas' memory follows. */
struct scratch {
    struct spare spare;
    size_t mapped;
    struct weft_arena arenas[ARENAS];
};

/* ---- Arenas ---- */

static NOINLINE void *report_allocation(weft_arena *a, char *memory, size_t size)
{
    size_t padded = (a->used + RED_ZONE) / 8 * 8; /* the sanitizer's granule */
    a->used = padded < a->size ? padded : a->size;
    wf_tools_forbid(memory, size + FORBIDDEN_AHEAD);
    wf_tools_allow(memory, size);
    return memory;
}

static bool fits(const weft_arena *a, size_t limit, size_t padding, size_t size)
{
    return a->used <= limit && padding <= limit - a->used && size <= limit - a->used - padding;
}

/* LeakSanitizer looks for pointers in this part, and skips what has been rewound. */
static void set_committed(weft_arena *a, size_t committed)
{
    if (a->committed > 0)
        wf_leaks_unwatch(a->base, a->committed);
    if (committed > 0)
        wf_leaks_watch(a->base, committed);
    a->committed = committed;
}

static NOINLINE void *commit_and_allocate(weft_arena *a, size_t padding, size_t size, size_t align)
{
    if (!fits(a, a->size, padding, size))
        return NULL;
    size_t wanted = a->used + padding + size + COMMIT_STEP;
    if (wanted > a->size)
        wanted = a->size;
    if (!wf_commit(a->base, wf_round_to_pages(wanted)))
        return NULL;
    set_committed(a, wanted);
    return weft_arena_alloc(a, size, align);
}

void *weft_arena_alloc(weft_arena *a, size_t size, size_t align)
{
    if (unlikely(align & (align - 1)))
        wf_fatal("weft_arena_alloc: the alignment %zu is no power of two", align);
    char *next = a->base + a->used;
    size_t padding = -(uintptr_t)next & ((align ? align : alignof(max_align_t)) - 1);
    if (unlikely(!fits(a, a->committed, padding, size)))
        return commit_and_allocate(a, padding, size, align);
    a->used += padding + size;
    return unlikely(a->checked) ? report_allocation(a, next + padding, size) : next + padding;
}

size_t weft_arena_mark(const weft_arena *a)
{
    return a->used;
}

static inline void rewind_to(weft_arena *a, size_t mark)
{
    size_t used = a->used;
    if (used > a->most_used)
        a->most_used = used;
    a->used = mark;
    if (unlikely(a->checked))
        wf_tools_forbid(a->base + mark, used - mark);
}

void weft_arena_rewind(weft_arena *a, size_t mark)
{
    if (unlikely(mark > a->used))
        wf_fatal("weft_arena_rewind: the mark %zu lies ahead of the arena's position, %zu", mark,
                 a->used);
    rewind_to(a, mark);
}

/* ---- Pairs ---- */

static struct scratch *create(size_t arena_size)
{
    size_t head = wf_round_to_pages(sizeof(struct scratch));
    size_t span = wf_round_to_pages(arena_size + FORBIDDEN_AHEAD);
    int saved_errno = errno;
    struct scratch *scratch = span < SIZE_MAX / 4 ? wf_reserve(head + ARENAS * span) : NULL;
    if (scratch && !wf_commit(scratch, head)) {
        wf_unmap(scratch, head + ARENAS * span);
        scratch = NULL;
    }
    errno = saved_errno;
    if (!scratch)
        return NULL;
    scratch->mapped = head + ARENAS * span;
    for (size_t i = 0; i < ARENAS; i++)
        scratch->arenas[i] = (weft_arena){
            .base = (char *)scratch + head + i * span,
            .size = arena_size,
            .checked = wf_tools_check_memory(),
        };
    return scratch;
}

static void destroy(void *pair)
{
    struct scratch *scratch = pair;
    for (size_t i = 0; i < ARENAS; i++) {
        weft_arena *a = &scratch->arenas[i];
        rewind_to(a, 0);
        set_committed(a, 0);
        if (a->checked) /* for whatever is mapped here next */
            wf_tools_allow(a->base, a->most_used + FORBIDDEN_AHEAD);
    }
    wf_unmap(scratch, scratch->mapped);
}

void wf_scratch_release(const struct worker *w, struct scratch *scratch)
{
    for (size_t i = 0; i < ARENAS; i++) {
        weft_arena *a = &scratch->arenas[i];
        rewind_to(a, 0);
        if (unlikely(a->most_used > KEPT_BYTES)) {
            size_t excess = a->most_used - KEPT_BYTES;
            wf_decommit(a->base + KEPT_BYTES, wf_round_to_pages(excess));
            if (a->checked)
                wf_tools_allow(a->base + KEPT_BYTES, excess + FORBIDDEN_AHEAD);
            a->most_used = KEPT_BYTES;
            set_committed(a, 0);
        }
    }
    struct reserves *shared = parts_of(scheduler_of(w))->reserves;
    pool_give(&shared->arenas, &shared->own[index_of_worker(w)].arenas, &scratch->spare);
}

void wf_scratch_free(struct spare *spare)
{
    destroy(CONTAINER_OF(spare, struct scratch, spare));
}

/* ---- Their owners ---- */

static NOINLINE struct scratch *take_for_job(struct worker *w)
{
    struct reserves *shared = parts_of(scheduler_of(w))->reserves;
    struct spare *spare = pool_take(&shared->arenas, &shared->own[index_of_worker(w)].arenas);
    return fiber_of(w)->job->scratch =
               spare ? CONTAINER_OF(spare, struct scratch, spare) : create(shared->scratch_size);
}

static NOINLINE struct scratch *scratch_of_thread(void)
{
    struct scratch *scratch = wf_thread_value();
    if (!scratch && (scratch = create(DEFAULT_SCRATCH_SIZE)) &&
        !wf_thread_set_value(scratch, destroy)) {
        destroy(scratch);
        return NULL;
    }
    return scratch;
}

static bool is_among(const weft_arena *arena, weft_arena *const *arenas, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (arenas[i] == arena)
            return true;
    return false;
}

weft_arena *weft_scratch(weft_arena *const *conflicts, size_t count)
{
    struct worker *w = current_worker();
    struct scratch *scratch = w ? fiber_of(w)->job->scratch : scratch_of_thread();
    if (!scratch && !(w && (scratch = take_for_job(w))))
        return NULL;
    for (size_t i = 0; i < ARENAS; i++)
        if (!is_among(&scratch->arenas[i], conflicts, count))
            return &scratch->arenas[i];
    wf_fatal("weft_scratch: both of the caller's arenas are among the conflicts");
}
