/* Stacks that the switch brings along, as on Windows. Their fibers are on the heap. */
#include <string.h>

#include "memory/supply.h"

struct system_stack {
    OWN_LINES struct stack stack;
    const struct stacks *stacks;
    void (*entry)(void *);
    char *top; /* released once the bounds are known */
};

/* Only code on a stack can ask where it lies. */
static void begin(void *arg)
{
    struct system_stack *self = arg;
    char *bottom = NULL;
    char *top = NULL;
    wf_context_claim_stack(&bottom, &top);
    fiber_set_bounds(&self->stack.fiber, self->stacks, bottom, top);
    store_release(&self->top, top);
    self->entry(&self->stack.fiber);
}

struct stack *wf_supply_make(struct stacks *stacks, size_t size, void (*entry)(void *))
{
    struct system_stack *made = wf_allocate_aligned(_Alignof(struct system_stack), sizeof *made);
    if (!made)
        return NULL;
    memset(made, 0, sizeof *made);
    made->stack.source = made;
    made->stacks = stacks;
    made->entry = entry;
    if (wf_context_create(&made->stack.fiber.context, size + HEADROOM, begin, made))
        return &made->stack;
    wf_free_aligned(made);
    return NULL;
}

void wf_supply_unmake(struct stacks *stacks, struct stack *stack, bool more_follow)
{
    (void)stacks, (void)more_follow;
    wf_context_destroy(&stack->fiber.context);
    wf_free_aligned(stack->source);
}

size_t wf_supply_depth(const struct stack *stack)
{
    const struct system_stack *made = stack->source;
    return load_acquire(&made->top) ? wf_stack_depth(stack->fiber.bottom, stack->fiber.size) : 0;
}

const char wf_supply_limits[] = "the commit limit (memory and the page file)";
