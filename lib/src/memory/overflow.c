#include "memory/overflow.h"

#include <signal.h>

#include "memory/stack.h"
#include "os/fatal.h"

static struct {
    uint64_t latch;
    int users;
    struct sigaction previous;
    /* A handler that replaced ours. It may pass faults on to ours, which must not pass them back.
     */
    void (*successor)(int, siginfo_t *, void *);
} handler;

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

static void pass_on(int signal, siginfo_t *info, void *context)
{
    struct sigaction previous = handler.previous;
    bool sent = info->si_code <= 0; /* by kill, not by a fault */
    if (previous.sa_handler == SIG_IGN && sent)
        return;
    bool fatal = previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN;
    if (fatal || (previous.sa_flags & SA_RESETHAND))
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (fatal && sent)
        (void)raise(signal);
    else if (!fatal && (previous.sa_flags & SA_SIGINFO))
        previous.sa_sigaction(signal, info, context);
    else if (!fatal)
        previous.sa_handler(signal);
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    const struct worker *w = current_worker();
    if (w && info->si_code > 0) {
        /* In the middle of a switch, the thread may still be on the stack that it leaves. */
        const struct fiber *fiber = in_guard_of(w->left, info->si_addr) ? w->left : w->fiber;
        if (in_guard_of(fiber, info->si_addr))
            report_overflow(w, fiber);
    }
    pass_on(signal, info, context);
}

void wf_overflow_handler_retain(void)
{
    latch_close(&handler.latch);
    struct sigaction current;
    if (handler.users++ == 0 && sigaction(SIGSEGV, NULL, &current) == 0 &&
        current.sa_sigaction != on_fault &&
        (!handler.successor || current.sa_sigaction != handler.successor)) {
        handler.previous = current;
        struct sigaction ours = {
            .sa_sigaction = on_fault,
            .sa_mask = current.sa_mask,
            .sa_flags = SA_SIGINFO | SA_ONSTACK | (current.sa_flags & (SA_NODEFER | SA_RESTART)),
        };
        sigaction(SIGSEGV, &ours, NULL);
    }
    latch_open(&handler.latch);
}

void wf_overflow_handler_release(void)
{
    latch_close(&handler.latch);
    struct sigaction current;
    if (--handler.users == 0 && sigaction(SIGSEGV, NULL, &current) == 0) {
        bool ours = current.sa_sigaction == on_fault;
        handler.successor = ours ? NULL : current.sa_sigaction;
        if (ours)
            sigaction(SIGSEGV, &handler.previous, NULL);
    }
    latch_open(&handler.latch);
}

void wf_overflow_handler_after_fork(void)
{
    latch_open(&handler.latch);
}

bool wf_signal_stack_lend(const struct worker *w)
{
    stack_t current;
    if (!w->signal_stack || sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE))
        return false;
    return sigaltstack(&(stack_t){.ss_sp = w->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL) ==
           0;
}

void wf_signal_stack_take_back(void)
{
    (void)sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
