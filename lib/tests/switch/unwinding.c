/* A sampling profiler unwinds from a signal, which may come at any instruction. */
#include "case.h"

#include <signal.h>
#include <sys/time.h>
#include <unwind.h>

#ifndef WEFT_UCONTEXT

enum { LONGEST = 200, ENTRY_SIZE = 16 };

typedef struct walk {
    uintptr_t outermost;
    int frames;
} walk;

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *arg)
{
    walk *w = arg;
    if (_Unwind_GetIP(frame))
        w->outermost = _Unwind_GetIP(frame);
    return ++w->frames < LONGEST ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uintptr_t outermost_frame(void)
{
    walk w = {0};
    _Unwind_Backtrace(visit, &w);
    return w.outermost;
}

static uintptr_t fiber_entry;
static _Thread_local volatile bool sampled;
static volatile sig_atomic_t samples, lost;

static void sample(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal, (void)info, (void)interrupted;
    if (!sampled)
        return;
#ifdef __aarch64__ /* whose linker gives its own stubs no unwind data */
    if (!_Unwind_FindEnclosingFunction((char *)((ucontext_t *)interrupted)->uc_mcontext.pc + 1))
        return;
#endif
    samples++;
    lost += fiber_entry - outermost_frame() > ENTRY_SIZE;
}

/* x86-64 can raise a signal after each instruction. Elsewhere it is left to chance. */
static void set_sampling(bool on)
{
    sampled = on;
#ifdef __x86_64__
    uint64_t flags = __builtin_ia32_readeflags_u64();
    __builtin_ia32_writeeflags_u64(on ? flags | 0x100 : flags & ~UINT64_C(0x100));
#else
    struct timeval period = {.tv_usec = on ? 500 : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
#endif
}

static void yield_twice(void *unused)
{
    (void)unused;
    weft_yield();
    weft_yield();
}

static void switch_while_sampled(void *unused)
{
    fiber_entry = outermost_frame();
    run_many(2, yield_twice, unused); /* binds symbols, and leaves stacks to start on */
    set_sampling(true);
    while (samples < 2000)
        run_many(3, yield_twice, unused);
    set_sampling(false);
}

ONE_CASE(tools, a_backtrace_from_any_instruction_ends_at_a_fibers_entry)
{
    skip_if(UNDER_ASAN + UNDER_TSAN > 0 || under_valgrind(), "the tool runs its own code");
#ifndef __GLIBC__
    skip_if(true, "musl has no unwind data for its own functions");
#endif
    struct sigaction action = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    run_root((weft_config){.workers = 1}, switch_while_sampled, NULL);
    CHECK_EQ(lost, 0);
}

#endif
