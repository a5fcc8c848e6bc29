/* What shutdown and fork leave. */
#include "case.h"

#include <malloc.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void use_everything(void *unused)
{
    static const weft_local key = {.destroy = free};
    CHECK_OK(weft_local_set(&key, allocate(1, 100)));
    CHECK(weft_arena_alloc(weft_scratch(NULL, 0), 100, 0) != NULL);
    run_many(2, do_nothing, unused);
    weft_yield();
}

static void run_a_little(void *blocking)
{
    weft_job jobs[] = {{.fn = use_everything}, {.fn = use_everything}, {.fn = use_everything}};
    weft_kick_batch(jobs, 3, NULL);
    if (blocking)
        CHECK_OK(weft_blocking(do_nothing, NULL));
}

static void cycle(int count)
{
    for (int i = 0; i < count; i++) {
        start_scheduler(DEFAULTS);
        if (i % 4 == 1)
            spawn(use_everything, NULL, NULL);
        if (i % 4 > 1)
            CHECK_OK(weft_run(scheduler, run_a_little, i % 16 == 2 ? &i : NULL));
        if (i % 16 == 3)
            weft_stop(scheduler);
        finish_scheduler();
    }
}

#ifdef __GLIBC__
CASE(shutdown, thousands_of_schedulers_leak_nothing)
{
    if (instrumented()) {
        /* The tool looks for leaks itself. */
        cycle(32);
        return;
    }
    /* One malloc arena, so that the address space does not depend on which threads met. */
    CHECK_EQ(mallopt(M_ARENA_MAX, 1), 1);
    int threads = thread_count();
    cycle(64);
    size_t heap = heap_bytes();
    size_t mapped = mapped_bytes();
    int files = open_file_count();
    cycle(2000);
    /* The allowances are for the C library's caches of blocks and of thread stacks. */
    CHECK_LE(heap_bytes(), heap + (24 << 10));
    CHECK_LE(mapped_bytes(), mapped + (48 << 20));
    CHECK_EQ(open_file_count(), files);
    while (thread_count() != threads)
        usleep(100);
}
#endif

static void use_old_and_new_scheduler(void *unused)
{
    weft_counter done = {0};
    CHECK_EQ(weft_run(scheduler, do_nothing, unused), -ECHILD);
    CHECK_EQ(weft_submit(scheduler, &(weft_job){.fn = do_nothing}, &done), -ECHILD);
    CHECK_EQ(weft_counter_value(&done), 0);
    weft_destroy(scheduler);
    cycle(4);
}

static void stay_busy(void *stop)
{
    while (!*(atomic_int *)stop) {
        run_many(4, use_everything, NULL);
        weft_sleep(10 * MICROSECOND);
    }
}

CASE(shutdown, after_fork_a_new_scheduler_works_and_the_old_one_fails)
{
    skip_if(instrumented(), "the tool's own locks do not survive a fork among busy threads");
    atomic_int stop = 0;
    start_scheduler(DEFAULTS);
    CHECK_OK(weft_run(scheduler, run_a_little, &stop));
    spawn_many(workers, stay_busy, &stop, NULL);
    for (int i = 0; i < 5; i++)
        check_child_succeeds(use_old_and_new_scheduler, NULL);
    stop = 1;
    CHECK_OK(weft_run(scheduler, run_a_little, NULL));
    finish_scheduler();
}

static void join_a_job_that_never_ends(void *unused)
{
    (void)unused;
    weft_event never = {0};
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = await_event, .arg = &never}, &done);
    weft_wait(&done, 0);
}

static void fork_from_job(void *unused)
{
    check_child_succeeds(use_old_and_new_scheduler, unused);
    child_result child = run_in_child(join_a_job_that_never_ends, NULL);
    CHECK_THAT(child.signal == SIGABRT && strstr(child.errors, "weft_kick"), "signal %d: %s",
               child.signal, child.errors);
}

CASE(shutdown, the_child_of_a_job_is_a_plain_thread)
{
    skip_if(instrumented(), "the tool's own locks do not survive a fork among busy threads");
    run_job(DEFAULTS, fork_from_job, NULL);
}

static void fork_and_return_in_child(void *unused)
{
    (void)unused;
    pid_t child = fork();
    if (child == 0) {
        arm_watchdog();
        return;
    }
    int status = 0;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

static void fork_from_root_and_job(void *unused)
{
    run_root(DEFAULTS, fork_and_return_in_child, unused);
    run_job(DEFAULTS, fork_and_return_in_child, unused);
}

CASE(shutdown, a_child_that_returns_into_the_old_scheduler_is_told_so)
{
    skip_if(instrumented(), "the tool's own locks do not survive a fork among busy threads");
    child_result child = run_in_child(fork_from_root_and_job, NULL);
    CHECK_THAT(child.exit_code == 0 && strstr(child.errors, "before a fork"), "signal %d: %s",
               child.signal, child.errors);
}
