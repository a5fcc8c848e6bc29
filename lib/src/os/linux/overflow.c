#include <signal.h>

#include "base/lock.h"
#include "os/linux/linux.h"

static struct {
    struct lock lock;
    int users;
    void (*inspect)(const char *address);
    struct sigaction previous;
    /* A handler that replaced ours. It may pass faults on to ours, which must not pass them back.
     */
    void (*successor)(int, siginfo_t *, void *);
} handler;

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
    if (info->si_code > 0)
        handler.inspect(info->si_addr);
    pass_on(signal, info, context);
}

void wf_fault_handler_retain(void (*inspect)(const char *address))
{
    wf_lock(&handler.lock);
    struct sigaction current;
    if (handler.users++ == 0 && sigaction(SIGSEGV, NULL, &current) == 0 &&
        current.sa_sigaction != on_fault &&
        (!handler.successor || current.sa_sigaction != handler.successor)) {
        handler.inspect = inspect;
        handler.previous = current;
        struct sigaction ours = {
            .sa_sigaction = on_fault,
            .sa_mask = current.sa_mask,
            .sa_flags = SA_SIGINFO | SA_ONSTACK | (current.sa_flags & (SA_NODEFER | SA_RESTART)),
        };
        sigaction(SIGSEGV, &ours, NULL);
    }
    wf_unlock(&handler.lock);
}

void wf_fault_handler_release(void)
{
    wf_lock(&handler.lock);
    struct sigaction current;
    if (--handler.users == 0 && sigaction(SIGSEGV, NULL, &current) == 0) {
        bool ours = current.sa_sigaction == on_fault;
        handler.successor = ours ? NULL : current.sa_sigaction;
        if (ours)
            sigaction(SIGSEGV, &handler.previous, NULL);
    }
    bool may_be_called = handler.users == 0 && handler.successor;
    wf_unlock(&handler.lock);
    if (may_be_called)
        (void)wf_module_hold();
}

void wf_fault_handler_after_fork(void)
{
    handler.lock = (struct lock){0};
}

enum { LENT_STACK = 1, UNBLOCKED = 2 };

/* Returns whether it was blocked. A fault then kills without calling any handler. */
static bool mask_fault_signal(int how)
{
    sigset_t fault, before;
    sigemptyset(&fault);
    sigaddset(&fault, SIGSEGV);
    return pthread_sigmask(how, &fault, &before) == 0 && sigismember(&before, SIGSEGV);
}

/* A thread that has a signal stack keeps it. */
static bool lend(void *signal_stack)
{
    stack_t current;
    return sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE) &&
           sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL) == 0;
}

unsigned wf_thread_enter(void *signal_stack)
{
    if (!signal_stack)
        return 0;
    return (lend(signal_stack) ? LENT_STACK : 0) | (mask_fault_signal(SIG_UNBLOCK) ? UNBLOCKED : 0);
}

void wf_thread_leave(unsigned changes)
{
    if (changes & LENT_STACK)
        (void)sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    if (changes & UNBLOCKED)
        mask_fault_signal(SIG_BLOCK);
}
