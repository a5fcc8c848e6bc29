#include "memory/overflow.h"

#include "memory/stack.h"
#include "os/fatal.h"
#include "sched/state.h"

static bool in_guard_of(const struct fiber *fiber, const char *address)
{
    return fiber && fiber->inline_limit && address < fiber->bottom &&
           address >= fiber->bottom - STACK_GUARD_SIZE;
}

static void report_overflow(const struct worker *w, const struct fiber *fiber)
{
    const struct weft_scheduler *s = w->scheduler;
    const char *name = fiber->job && fiber->job->name ? fiber->job->name : "(no name)";
    if (fiber == load_relaxed(&s->root.fiber))
        wf_fatal("stack overflow in job %.100s, on the root job's stack of %zu KiB: raise "
                 "weft_config.stack_size above that",
                 name, fiber->size >> 20 << 10);
    wf_fatal("stack overflow in job %.100s: the stack size is %zu KiB (%zu bytes); raise "
             "weft_config.stack_size",
             name, s->stack_size >> 10, s->stack_size);
}

void wf_report_overflow(const char *address)
{
    const struct worker *w = current_worker();
    if (!w)
        return;
    /* In the middle of a switch, the thread may still be on the stack that it leaves. */
    const struct fiber *fiber = in_guard_of(w->left, address) ? w->left : w->fiber;
    if (in_guard_of(fiber, address))
        report_overflow(w, fiber);
}
