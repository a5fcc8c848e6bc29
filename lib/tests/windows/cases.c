/* The promises that Windows keeps in a way of its own. */
#include "case.h"

#include <setjmp.h>
#include <signal.h>
#include <windows.h>

/* ---- Stacks ---- */

static volatile bool keep_going = true;

__attribute__((noinline)) static void recurse(void *frame_size)
{
    volatile char frame[*(size_t *)frame_size];
    frame[0] = 1;
    if (keep_going)
        recurse(frame_size);
    frame[0]++;
}

static void overflow_in_job(void *frame_size)
{
    run_job(DEFAULTS, recurse, frame_size);
}

static void check_is_loud(size_t frame_size)
{
    child_result child = run_in_child(overflow_in_job, &frame_size);
    CHECK_THAT(child.signal == SIGABRT && strstr(child.errors, "stack overflow") &&
                   strstr(child.errors, "256 KiB"),
               "status %d, signal %d: %s", child.exit_code, child.signal, child.errors);
}

CASE(overflow, names_the_size_for_small_and_large_frames)
{
    check_is_loud(100);
    check_is_loud(2 << 20);
}

enum { OWN_HANDLER_RAN = 42 };

static LONG WINAPI exit_on_overflow(EXCEPTION_POINTERS *exception)
{
    if (exception->ExceptionRecord->ExceptionCode == (DWORD)EXCEPTION_STACK_OVERFLOW)
        TerminateProcess(GetCurrentProcess(), OWN_HANDLER_RAN);
    return EXCEPTION_CONTINUE_SEARCH;
}

static void overflow_unreported(void *frame_size)
{
    AddVectoredExceptionHandler(FALSE, exit_on_overflow);
    run_job((weft_config){.no_overflow_handler = true}, recurse, frame_size);
}

ONE_CASE(overflow, is_left_to_the_program_if_the_handler_is_declined)
{
    CHECK_EQ(run_in_child(overflow_unreported, &(size_t){100}).exit_code, OWN_HANDLER_RAN);
}

/* longjmp unwinds through the system, which checks each frame against the stack's limits. */
static void move_and_jump(jmp_buf target)
{
    migrate(do_nothing, NULL);
    longjmp(target, 1);
}

static void jump_over_a_move(void *jumps)
{
    jmp_buf target;
    if (setjmp(target) == 0)
        move_and_jump(target);
    increment(jumps);
}

CASE(migration, the_system_unwinds_a_job_that_has_moved)
{
    atomic_int jumps = 0;
    run_job(DEFAULTS, jump_over_a_move, &jumps);
    CHECK_EQ(jumps, 1);
}

/* ---- Threads ---- */

ONE_CASE(guest, the_caller_of_a_run_stays_the_thread_or_fiber_that_it_was)
{
    run_root(DEFAULTS, do_nothing, NULL);
    void *fiber = ConvertThreadToFiber(NULL);
    CHECK(fiber != NULL);
    run_root(DEFAULTS, do_nothing, NULL);
    CHECK(ConvertFiberToThread());
}

static void check_priority(void *unused)
{
    (void)unused;
    CHECK_EQ(GetThreadPriority(GetCurrentThread()), THREAD_PRIORITY_BELOW_NORMAL);
}

static void check_priority_of_helper(void *unused)
{
    CHECK_OK(weft_blocking(check_priority, unused));
}

CASE(guest, our_threads_have_the_creators_priority)
{
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL);
    start_scheduler(DEFAULTS);
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST);
    CHECK_OK(weft_run(scheduler, check_priority_of_helper, NULL));
    run_many(20, check_priority, NULL);
    finish_scheduler();
}

static int own_cpus(void)
{
    GROUP_AFFINITY own;
    CHECK(GetThreadGroupAffinity(GetCurrentThread(), &own));
    return __builtin_popcountll(own.Mask);
}

static void check_is_pinned(void *unused)
{
    (void)unused;
    CHECK_EQ(own_cpus(), 1);
}

CASE(container, pinning_binds_each_worker_and_gives_the_callers_cpus_back)
{
    int before = own_cpus();
    start_scheduler((weft_config){.pin = true});
    CHECK_OK(weft_run(scheduler, check_is_pinned, NULL));
    CHECK_EQ(own_cpus(), before);
    run_many(20, check_is_pinned, NULL);
    finish_scheduler();
}

ONE_CASE(container, the_default_worker_count_follows_the_mask)
{
    DWORD_PTR process, system;
    CHECK(GetProcessAffinityMask(GetCurrentProcess(), &process, &system));
    CHECK(SetProcessAffinityMask(GetCurrentProcess(), process & -process));
    CHECK_EQ(default_worker_count(), 1);
}

static void use_scratch_and_a_helper(void *unused)
{
    CHECK(weft_arena_alloc(weft_scratch(NULL, 0), 100, 0) != NULL);
    CHECK_OK(weft_blocking(do_nothing, unused));
    weft_sleep(10 * MICROSECOND);
}

ONE_CASE(shutdown, schedulers_leave_no_memory_and_no_threads)
{
    run_job(DEFAULTS, use_scratch_and_a_helper, NULL);
    size_t mapped = mapped_bytes();
    int threads = thread_count();
    for (int i = 0; i < 100; i++)
        run_job(DEFAULTS, use_scratch_and_a_helper, NULL);
    CHECK_LE(mapped_bytes(), mapped + (48 << 20));
    CHECK_LE(thread_count(), threads + 3); /* the last may still be on their way out */
}
