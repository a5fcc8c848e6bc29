#include "memory/overflow.h"

#include "memory/supply.h"
#include "memory/trim.h"
#include "os/fatal.h"
#include "sched/sched.h"

static bool in_guard_of(const struct fiber *fiber, const char *address)
{
    return fiber && fiber->inline_limit && address < fiber->bottom &&
           address >= fiber->bottom - STACK_GUARD_SIZE;
}

static void report_overflow(const struct worker *w, const struct fiber *fiber)
{
    size_t stack_size = parts_of(scheduler_of(w))->reserves->stacks.stack_size;
    const char *name = fiber->job && fiber->job->name ? fiber->job->name : "(no name)";
    if (CONTAINER_OF(fiber, struct stack, fiber)->is_root)
        wf_fatal("stack overflow in job %.100s, on the root job's stack of %zu KiB: raise "
                 "weft_config.stack_size above that",
                 name, fiber->size >> 20 << 10);
    wf_fatal("stack overflow in job %.100s: the stack size is %zu KiB (%zu bytes); raise "
             "weft_config.stack_size",
             name, stack_size >> 10, stack_size);
}

void wf_report_overflow(const char *address)
{
    const struct worker *w = current_worker();
    if (!w)
        return;
    /* In the middle of a switch, the thread may still be on the stack that it leaves. */
    const struct fiber *left = WORKER_HEAD(w, left);
    const struct fiber *fiber = in_guard_of(left, address) ? left : fiber_of(w);
    if (in_guard_of(fiber, address))
        report_overflow(w, fiber);
}
