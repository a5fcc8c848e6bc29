/* A slab is one mapping of equal slots. A slot has a guard, then a stack, then its fiber. */
#include <stdlib.h>
#include <string.h>

#include "debug/leaks.h"
#include "memory/supply.h"

#define LARGEST_SLAB ((size_t)64 << 20)

/* Tops are staggered, or the hot ends of all stacks would share a few cache sets. */
enum { STAGGER_STEP = 3 * CACHE_LINE, STAGGER_STEPS = 11 };

struct slab {
    struct slab *next, **link; /* in the list of those with room */
    char *base;
    size_t span; /* of a slot */
    size_t slots, vacancies;
    char *vacant[];
};

static void enlist(struct stacks *stacks, struct slab *slab)
{
    slab->next = stacks->with_room;
    slab->link = &stacks->with_room;
    if (slab->next)
        slab->next->link = &slab->next;
    stacks->with_room = slab;
}

static void unlist(const struct slab *slab)
{
    *slab->link = slab->next;
    if (slab->next)
        slab->next->link = slab->link;
}

/* Slabs grow with the number of stacks, up to a limit. A root's stack gets one to itself. */
static struct slab *add_slab(struct stacks *stacks, size_t span, bool alone)
{
    size_t slots = stacks->count + 4;
    if (slots > LARGEST_SLAB / span)
        slots = LARGEST_SLAB / span;
    if (alone || span >= LARGEST_SLAB / 8)
        slots = 1;
    struct slab *slab = malloc(sizeof *slab + slots * sizeof *slab->vacant);
    char *base = slab ? wf_map(slots * span) : NULL;
    if (!base) {
        free(slab);
        return NULL;
    }
    *slab = (struct slab){.base = base, .span = span, .slots = slots, .vacancies = slots};
    for (size_t i = 0; i < slots; i++)
        slab->vacant[i] = base + (slots - 1 - i) * span;
    wf_leaks_ignore(slab);
    enlist(stacks, slab);
    return slab;
}

/* Returns whether the slab is still there. */
static bool vacate(struct stacks *stacks, struct slab *slab, char *slot)
{
    if (slab->vacancies == 0)
        enlist(stacks, slab);
    slab->vacant[slab->vacancies++] = slot;
    if (slab->vacancies < slab->slots)
        return true;
    unlist(slab);
    wf_unmap(slab->base, slab->slots * slab->span);
    free(slab);
    return false;
}

struct stack *wf_supply_make(struct stacks *stacks, size_t size, void (*entry)(void *))
{
    size_t guard = wf_round_to_pages(STACK_GUARD_SIZE);
    size_t span = guard + wf_round_to_pages(size + HEADROOM);
    struct slab *slab = stacks->with_room;
    if (!slab || slab->span != span)
        slab = add_slab(stacks, span, size != stacks->stack_size);
    if (!slab)
        return NULL;
    char *slot = slab->vacant[--slab->vacancies];
    if (slab->vacancies == 0)
        unlist(slab);
    if (!wf_guard(slot, guard, &stacks->guard_method)) {
        vacate(stacks, slab, slot);
        return NULL;
    }

    size_t header = (sizeof(struct stack) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    char *top = slot + span - (size_t)(stacks->created % STAGGER_STEPS) * STAGGER_STEP - header;
    struct stack *stack = memset(top, 0, sizeof *stack);
    struct fiber *fiber = &stack->fiber;
    stack->source = slab;
    fiber_set_bounds(fiber, stacks, slot + guard, top);
    wf_context_make(&fiber->context, fiber->bottom, fiber->size, entry, fiber);
    return stack;
}

void wf_supply_unmake(struct stacks *stacks, struct stack *stack, bool more_follow)
{
    struct slab *slab = stack->source;
    size_t guard = wf_round_to_pages(STACK_GUARD_SIZE);
    char *bottom = stack->fiber.bottom;
    if (vacate(stacks, slab, bottom - guard) && !more_follow)
        wf_decommit(bottom, slab->span - guard);
}

size_t wf_supply_depth(const struct stack *stack)
{
    return wf_stack_depth(stack->fiber.bottom,
                          wf_round_to_pages(stack->fiber.size + sizeof *stack));
}

const char wf_supply_limits[] =
    "vm.max_map_count (two mappings a stack before Linux 6.13), RLIMIT_AS (ulimit -v) or memory";
