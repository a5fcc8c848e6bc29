/* An overflow is loud, and stacks look right to tools. */
#include "case.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

static void skip_under_tools_that_own_faults(void)
{
    skip_if(UNDER_ASAN + UNDER_TSAN > 0 || under_valgrind(), "the tool reports faults itself");
}

static volatile bool keep_going = true;

__attribute__((noinline)) static void recurse(size_t frame_size)
{
    /* Only the far end is touched, as by a large array that is mostly unused. */
    volatile char frame[frame_size];
    frame[0] = 1;
    if (keep_going)
        recurse(frame_size);
    frame[0]++;
}

typedef struct overflow {
    weft_config config;
    size_t frame_size;
    bool in_root;
} overflow;

static void overflow_now(void *arg)
{
    weft_yield();
    recurse(((overflow *)arg)->frame_size);
}

static void run_and_overflow(void *arg)
{
    overflow *o = arg;
    (o->in_root ? run_root : run_job)(o->config, overflow_now, o);
}

static void submit_and_overflow(void *o)
{
    start_scheduler(((overflow *)o)->config);
    run_many(1, overflow_now, o);
}

static void check_is_loud(weft_fn *program, overflow o, const char *size)
{
    child_result child = run_in_child(program, &o);
    CHECK_THAT((child.signal == SIGSEGV || child.signal == SIGABRT) &&
                   strstr(child.errors, "overflow") && strstr(child.errors, size) &&
                   strstr(child.errors, "stack_size"),
               "wanted a message with %s; got signal %d: %s", size, child.signal, child.errors);
}

CASE(overflow, an_overflow_names_the_size_and_the_remedy)
{
    skip_under_tools_that_own_faults();
    check_is_loud(run_and_overflow, (overflow){.frame_size = 100}, "256 KiB");
    check_is_loud(run_and_overflow, (overflow){.frame_size = 63 << 10}, "256 KiB");
    check_is_loud(run_and_overflow, (overflow){.frame_size = 100, .in_root = true}, "8192 KiB");
    check_is_loud(submit_and_overflow, (overflow){.config.stack_size = 48 << 10, .frame_size = 100},
                  "48 KiB");
}

static void block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM); /* the watchdog's */
    CHECK_OK(pthread_sigmask(SIG_SETMASK, &all, NULL));
}

CASE(overflow, the_message_comes_though_the_creator_blocks_signals)
{
    skip_under_tools_that_own_faults();
    block_signals();
    check_is_loud(run_and_overflow, (overflow){.frame_size = 100, .in_root = true}, "8192 KiB");
    check_is_loud(submit_and_overflow, (overflow){.frame_size = 100}, "256 KiB");
}

/* The kernel refuses to copy from a page that would fault. */
static bool is_readable(const char *address)
{
    int ends[2];
    CHECK_OK(pipe(ends));
    bool readable = write(ends[1], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return readable;
}

static void probe_guard(void *barrier)
{
    /* All are alive at once, so that the stacks have neighbours. */
    weft_barrier_wait(barrier);
    const char *start = __builtin_frame_address(0);
    const char *at = start;
    while (is_readable(at)) {
        at -= page_size();
        CHECK_THAT(start - at < 4 << 20, "no guard within 4 MiB below a job's frame");
    }
    for (size_t depth = 0; depth < 64 << 10; depth += page_size())
        CHECK_THAT(!is_readable(at - depth), "the guard is only %zu bytes wide", depth);
    weft_barrier_wait(barrier);
}

CASE(overflow, every_stack_has_a_guard_of_64_kib)
{
    skip_under_tools_that_own_faults();
    weft_barrier all;
    CHECK_OK(weft_barrier_init(&all, 70));
    start_scheduler((weft_config){.stack_size = 32 << 10});
    run_many(70, probe_guard, &all);
    finish_scheduler();
}

enum { OWN_HANDLER_RAN = 42 };

static char *volatile forbidden_page;

static void open_the_page(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    if (info->si_addr != forbidden_page)
        _exit(1);
    mprotect(forbidden_page, 1, PROT_READ | PROT_WRITE);
}

static void exit_from_handler(int signal)
{
    (void)signal;
    _exit(OWN_HANDLER_RAN);
}

static void touch_forbidden_page(void *unused)
{
    (void)unused;
    forbidden_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)forbidden_page = 1;
}

static void fault_in_job(void *action)
{
    CHECK_OK(sigaction(SIGSEGV, action, NULL));
    run_job(DEFAULTS, touch_forbidden_page, NULL);
}

static void fault_everywhere_then_overflow(void *o)
{
    fault_in_job(&(struct sigaction){.sa_sigaction = open_the_page, .sa_flags = SA_SIGINFO});
    touch_forbidden_page(NULL);
    start_scheduler(DEFAULTS);
    touch_forbidden_page(NULL);
    run_many(1, touch_forbidden_page, NULL);
    run_many(1, overflow_now, o);
}

CASE(overflow, the_programs_handler_gets_every_other_fault)
{
    skip_under_tools_that_own_faults();
    check_is_loud(fault_everywhere_then_overflow, (overflow){.frame_size = 100}, "256 KiB");
    struct sigaction plain_handler = {.sa_handler = exit_from_handler};
    CHECK_EQ(run_in_child(fault_in_job, &plain_handler).exit_code, OWN_HANDLER_RAN);

    child_result child = run_in_child(fault_in_job, &(struct sigaction){.sa_handler = SIG_DFL});
    CHECK_EQ(child.signal, SIGSEGV);
    CHECK(!strstr(child.errors, "overflow"));
}

static void raise_segv(void *unused)
{
    (void)unused;
    raise(SIGSEGV);
}

static void raise_in_job(void *unused)
{
    CHECK(signal(SIGSEGV, SIG_DFL) != SIG_ERR);
    run_job(DEFAULTS, raise_segv, unused);
}

CASE(overflow, a_sent_sigsegv_still_kills)
{
    skip_under_tools_that_own_faults();
    CHECK_EQ(run_in_child(raise_in_job, NULL).signal, SIGSEGV);
}

static void check_handler_is_own(void *unused)
{
    (void)unused;
    struct sigaction now;
    CHECK_OK(sigaction(SIGSEGV, NULL, &now));
    CHECK(now.sa_handler == exit_from_handler);
}

CASE(overflow, the_handler_can_be_declined_and_the_guards_stay)
{
    skip_under_tools_that_own_faults();
    overflow declined = {.config.no_overflow_handler = true, .frame_size = 100};
    child_result child = run_in_child(run_and_overflow, &declined);
    CHECK_EQ(child.signal, SIGSEGV);
    CHECK(!strstr(child.errors, "overflow"));

    CHECK(signal(SIGSEGV, exit_from_handler) != SIG_ERR);
    run_job(declined.config, check_handler_is_own, NULL);
}

CASE(overflow, the_callers_signal_stack_is_back_after_a_run)
{
    skip_under_tools_that_own_faults();
    static char own[1 << 16];
    const stack_t choices[] = {{.ss_flags = SS_DISABLE}, {.ss_sp = own, .ss_size = sizeof own}};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        stack_t after;
        CHECK_OK(sigaltstack(&choices[i], NULL));
        run_root(DEFAULTS, do_nothing, NULL);
        CHECK_OK(sigaltstack(NULL, &after));
        CHECK(after.ss_flags == choices[i].ss_flags && after.ss_sp == choices[i].ss_sp);
    }
}

typedef struct trail {
    uintptr_t first_frame;
    uintptr_t last_frame;
    int frames;
} trail;

static _Unwind_Reason_Code follow(struct _Unwind_Context *context, void *arg)
{
    trail *t = arg;
    uintptr_t frame = _Unwind_GetCFA(context);
    if (t->frames++ == 0)
        t->first_frame = frame;
    CHECK_THAT(frame >= t->last_frame && frame - t->first_frame < 32 << 10,
               "frame %d of the backtrace is not on the job's stack", t->frames);
    CHECK_LT(t->frames, 32);
    t->last_frame = frame;
    return _URC_NO_REASON;
}

static void check_backtrace(void *unused)
{
    (void)unused;
    trail t = {0};
    CHECK_EQ(_Unwind_Backtrace(follow, &t), _URC_END_OF_STACK);
    CHECK_LT((uintptr_t)__builtin_frame_address(0), t.last_frame);
}

JOB_CASE(tools, backtraces_end_at_the_fibers_entry)
{
    check_backtrace(NULL);
    run_many(4, check_backtrace, NULL);
    weft_sleep(100 * MICROSECOND);
    check_backtrace(NULL);
}

JOB_CASE(tools, no_stack_is_executable)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    int stacks = 0;
    CHECK(maps != NULL);
    for (char line[512]; fgets(line, sizeof line, maps);) {
        char *rest = NULL;
        uintptr_t begin = strtoull(line, &rest, 16);
        uintptr_t end = strtoull(rest + 1, &rest, 16);
        if ((begin <= here && here < end) || strstr(line, "[stack]")) {
            CHECK_THAT(strncmp(rest, " rw-", 4) == 0, "%s", line);
            stacks++;
        }
    }
    fclose(maps);
    CHECK_EQ(stacks, 2);
}
