#include "memory/stack.h"

#include "debug/tools.h"
#include "memory/supply.h"
#include "memory/trim.h"
#include "os/fatal.h"

#define ROOT_STACK_SIZE ((size_t)8 << 20)

static struct stack *stack_of(struct fiber *fiber)
{
    return CONTAINER_OF(fiber, struct stack, fiber);
}

void wf_stacks_init(struct stacks *stacks, size_t stack_size)
{
    stacks->stack_size = stack_size;
    /* Valgrind would not know that it cannot read a marked page. */
    stacks->guard_method = wf_tools_under_valgrind() ? GUARD_BY_PROTECTION : GUARD_UNTRIED;
}

void wf_stacks_free(struct stacks *stacks)
{
    for (struct fiber *fiber = stacks->newest, *older; fiber; fiber = older) {
        older = fiber->older;
        wf_tools_remove_fiber(fiber);
        wf_supply_unmake(stacks, stack_of(fiber), true);
    }
}

/* ---- Single fibers. A debugger may stop the process anywhere, so the list is always whole. ----
 */

struct fiber *wf_fiber_create(struct stacks *stacks, bool is_root, void (*entry)(void *))
{
    size_t size = stacks->stack_size;
    wf_lock(&stacks->lock);
    struct stack *stack =
        wf_supply_make(stacks, is_root && size < ROOT_STACK_SIZE ? ROOT_STACK_SIZE : size, entry);
    struct fiber *fiber = stack ? &stack->fiber : NULL;
    if (fiber) {
        stack->is_root = is_root;
        stack->link = &stacks->newest;
        fiber->id = stacks->created++;
        fiber->older = stacks->newest;
        if (fiber->older)
            stack_of(fiber->older)->link = &fiber->older;
        wf_tools_add_fiber(fiber);
        store_relaxed(&stacks->count, stacks->count + 1);
        store_release(&stacks->newest, fiber);
    }
    wf_unlock(&stacks->lock);
    return fiber;
}

void wf_stacks_exhausted(struct stacks *stacks)
{
    wf_fatal("a wait needs another stack, and after %zu stacks of %zu KiB the system gives no "
             "more. The limit is %s: raise it, lower weft_config.stack_size, or let "
             "fewer jobs wait at once",
             load_relaxed(&stacks->count), stacks->stack_size >> 10, wf_supply_limits);
}

static size_t deeper(size_t depth, struct fiber *fiber)
{
    size_t own = stack_of(fiber)->is_root ? 0 : wf_supply_depth(stack_of(fiber));
    return own > depth ? own : depth;
}

void wf_fiber_free(struct stacks *stacks, struct spare *spare)
{
    struct fiber *fiber = CONTAINER_OF(spare, struct fiber, spare);
    struct stack *stack = stack_of(fiber);
    stacks->deepest_freed = deeper(stacks->deepest_freed, fiber);
    wf_lock(&stacks->lock);
    store_release(stack->link, fiber->older);
    if (fiber->older)
        stack_of(fiber->older)->link = stack->link;
    store_relaxed(&stacks->count, stacks->count - 1);
    wf_tools_remove_fiber(fiber);
    wf_supply_unmake(stacks, stack, false);
    wf_unlock(&stacks->lock);
}

/* ---- All fibers ---- */

struct fiber *wf_stacks_begin_walk(struct stacks *stacks)
{
    wf_lock(&stacks->walk_lock);
    return load_acquire(&stacks->newest);
}

void wf_stacks_end_walk(struct stacks *stacks)
{
    wf_unlock(&stacks->walk_lock);
}

size_t weft_deepest_stack(weft_scheduler *s)
{
    struct stacks *stacks = &parts_of(s)->reserves->stacks;
    struct fiber *fiber = wf_stacks_begin_walk(stacks);
    size_t deepest = stacks->deepest_freed;
    for (; fiber; fiber = fiber->older)
        deepest = deeper(deepest, fiber);
    wf_stacks_end_walk(stacks);
    return deepest;
}
