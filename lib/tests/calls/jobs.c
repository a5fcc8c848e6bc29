/* Kicks, submits, weft_for, job flags, weft_blocking and a job's view of itself. */
#include "case.h"

#include <unistd.h>

static void check_all_ran_once(atomic_int *runs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK_THAT(runs[i] == 1, "number %zu of %zu ran %d times", i, count, (int)runs[i]);
}

JOB_CASE(kick, runs_a_copy_of_each_job_once)
{
    enum { JOBS = 3000 };
    atomic_int runs[JOBS] = {0};
    weft_counter done = {0};
    weft_job job;
    for (int i = 0; i < JOBS; i++) {
        job = (weft_job){.fn = increment, .arg = &runs[i], .name = "increment"};
        weft_kick(&job, &done);
        memset(&job, 0xff, sizeof job);
    }
    weft_wait(&done, 0);
    check_all_ran_once(runs, JOBS);
    CHECK_EQ(weft_counter_value(&done), 0);
}

JOB_CASE(kick, raises_the_counter_at_once)
{
    weft_event go = {0};
    weft_counter done = {0};
    weft_job jobs[] = {{.fn = await_event, .arg = &go}, {.fn = await_event, .arg = &go}};
    weft_kick(jobs, &done);
    CHECK_EQ(weft_counter_value(&done), 1);
    weft_kick_batch(jobs, 2, &done);
    CHECK_EQ(weft_counter_value(&done), 3);
    CHECK_OK(weft_submit(scheduler, jobs, &done));
    CHECK_EQ(weft_counter_value(&done), 4);
    weft_event_set(&go);
    weft_wait(&done, 0);
}

ANY_CASE(kick, needs_no_counter)
{
    atomic_int runs = 0;
    spawn_many(50, increment, &runs, NULL);
    sleep_until_count(&runs, 50);
    CHECK_EQ(runs, 50);
}

typedef struct fibonacci {
    int n;
    int result;
} fibonacci;

static void compute_fibonacci(void *arg)
{
    fibonacci *f = arg;
    f->result = f->n;
    if (f->n < 2)
        return;
    fibonacci left = {.n = f->n - 1};
    fibonacci right = {.n = f->n - 2};
    weft_counter done = {0};
    spawn(compute_fibonacci, &left, &done);
    compute_fibonacci(&right);
    weft_wait(&done, 0);
    f->result = left.result + right.result;
}

JOB_CASE(kick, nests_at_any_call_depth)
{
    fibonacci f = {.n = 18};
    compute_fibonacci(&f);
    CHECK_EQ(f.result, 2584);
}

static void descend(void *levels)
{
    if (--*(int *)levels > 0)
        run_many(1, descend, levels);
}

JOB_CASE(kick, chains_deeper_than_one_stack)
{
    int levels = scaled(10000);
    descend(&levels);
    CHECK_EQ(levels, 0);
}

JOB_CASE(kick_batch, runs_each_job_once_after_the_array_is_freed)
{
    const size_t sizes[] = {0, 1, 2, 3, 7, 64, 257, (size_t)scaled(20000)};
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        size_t count = sizes[s];
        atomic_int *runs = allocate(count + 1, sizeof *runs);
        weft_job *jobs = allocate(count + 1, sizeof *jobs);
        for (size_t i = 0; i < count; i++)
            jobs[i] = (weft_job){.fn = increment, .arg = &runs[i]};
        weft_counter done = {0};
        weft_kick_batch(jobs, count, &done);
        memset(jobs, 0, count * sizeof *jobs);
        __asm__ volatile("" : : "r"(jobs) : "memory");
        free(jobs);
        weft_wait(&done, 0);
        check_all_ran_once(runs, count);
        free(runs);
    }
}

static void increment_on_main_thread(void *runs)
{
    CHECK(weft_is_main_thread());
    increment(runs);
}

JOB_CASE(kick_batch, keeps_each_jobs_own_flags_without_a_counter)
{
    atomic_int runs = 0;
    weft_job jobs[90];
    for (int i = 0; i < 90; i++) {
        bool on_main = i % 5 == 2;
        jobs[i] = (weft_job){.fn = on_main ? increment_on_main_thread : increment,
                             .arg = &runs,
                             .priority = (weft_priority)(i % 3 - 1),
                             .flags = on_main ? WEFT_JOB_MAIN_THREAD : 0};
    }
    weft_kick_batch(jobs, 90, NULL);
    sleep_until_count(&runs, 90);
    CHECK_EQ(runs, 90);
}

ANY_CASE(submit, refuses_a_bad_job_and_leaves_the_counter)
{
    const weft_job bad[] = {
        {.fn = NULL},
        {.fn = do_nothing, .priority = (weft_priority)2},
        {.fn = do_nothing, .priority = (weft_priority)-2},
        {.fn = do_nothing, .flags = 8},
        {.fn = do_nothing, .flags = 1u << 31},
    };
    weft_counter done = {0};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_THAT(weft_submit(scheduler, &bad[i], &done) == -EINVAL, "job %zu was taken", i);
    CHECK_EQ(weft_counter_value(&done), 0);
}

static void submit_and_wait(void *runs)
{
    for (int i = 0; i < 10; i++)
        run_many(50, increment, runs);
}

ANY_CASE(submit, works_from_many_threads_at_once)
{
    atomic_int runs = 0;
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(submit_and_wait, &runs);
    for (int i = 0; i < 4; i++)
        join_thread(threads[i]);
    CHECK_EQ(runs, 4 * 10 * 50);
}

typedef struct coverage {
    size_t count;
    size_t batch;
    atomic_int *runs;
} coverage;

static void cover(size_t begin, size_t end, void *arg)
{
    coverage *c = arg;
    CHECK(begin < end && end <= c->count);
    CHECK(c->batch == 0 || end - begin <= c->batch);
    for (size_t i = begin; i < end; i++)
        c->runs[i]++;
}

JOB_CASE(parallel_for, covers_each_index_once_in_ranges_within_the_batch)
{
    const size_t counts[] = {0, 1, 2, 7, 64, 1001, (size_t)scaled(30011)};
    const size_t batches[] = {0, 1, 3, 64, 5000, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(batches); i++) {
        coverage c = {counts[i / COUNT_OF(batches)], batches[i % COUNT_OF(batches)], NULL};
        c.runs = allocate(c.count + 1, sizeof *c.runs);
        weft_for(c.count, c.batch, (weft_priority)((int)(i % 3) - 1), cover, &c);
        check_all_ran_once(c.runs, c.count);
        free(c.runs);
    }
}

static void add_length(size_t begin, size_t end, void *total)
{
    CHECK(begin < end);
    atomic_fetch_add((atomic_size_t *)total, end - begin);
}

JOB_CASE(parallel_for, takes_the_largest_count)
{
    const size_t batches[] = {SIZE_MAX, SIZE_MAX - 1, SIZE_MAX / 2, SIZE_MAX / 1000, 0};
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        atomic_size_t total = 0;
        weft_for(SIZE_MAX, batches[i], WEFT_PRIORITY_NORMAL, add_length, &total);
        CHECK(total == SIZE_MAX);
    }
}

static void loop_again(size_t begin, size_t end, void *total)
{
    for (size_t i = begin; i < end; i++)
        weft_for(100, 3, WEFT_PRIORITY_NORMAL, add_length, total);
}

JOB_CASE(parallel_for, nests)
{
    atomic_size_t total = 0;
    weft_for(40, 1, WEFT_PRIORITY_NORMAL, loop_again, &total);
    CHECK_EQ(total, 4000);
}

static void meet_at_barrier(size_t begin, size_t end, void *barrier)
{
    CHECK_EQ(end - begin, 1);
    CHECK_LE(0, weft_barrier_wait(barrier));
}

JOB_CASE(parallel_for, ranges_may_wait_for_each_other)
{
    weft_barrier all;
    CHECK_OK(weft_barrier_init(&all, 100));
    weft_for(100, 1, WEFT_PRIORITY_NORMAL, meet_at_barrier, &all);
}

static void wait_in_several_ways(int round)
{
    if (round % 3 == 0)
        weft_yield();
    else if (round % 3 == 1)
        weft_sleep(20 * MICROSECOND);
    else
        run_many(3, do_nothing, NULL);
}

static void stay_on_main_thread(void *unused)
{
    (void)unused;
    for (int round = 0; round < 20; round++) {
        CHECK(weft_is_main_thread());
        CHECK(on_first_thread());
        CHECK_EQ(weft_worker_index(), 0);
        wait_in_several_ways(round);
    }
}

static void stay_on_worker(void *unused)
{
    (void)unused;
    int home = weft_worker_index();
    for (int round = 0; round < 20; round++) {
        wait_in_several_ways(round);
        CHECK_EQ(weft_worker_index(), home);
    }
}

static void kick_flagged_jobs(void *model)
{
    weft_counter done = {0};
    for (int i = 0; i < 3; i++)
        weft_kick(model, &done);
    weft_wait(&done, 0);
}

JOB_CASE(flags, main_thread_jobs_run_and_resume_there)
{
    run_many(8, kick_flagged_jobs,
             &(weft_job){.fn = stay_on_main_thread, .flags = WEFT_JOB_MAIN_THREAD});
    run_many(
        2, kick_flagged_jobs,
        &(weft_job){.fn = stay_on_main_thread, .flags = WEFT_JOB_MAIN_THREAD | WEFT_JOB_STICKY});
}

ANY_CASE(flags, sticky_jobs_resume_where_they_started)
{
    run_many(8, kick_flagged_jobs, &(weft_job){.fn = stay_on_worker, .flags = WEFT_JOB_STICKY});
}

static void claim_index(void *taken)
{
    for (int round = 0; round < 30; round++) {
        int index = weft_worker_index();
        CHECK(0 <= index && index < workers);
        atomic_int *mine = (atomic_int *)taken + index;
        CHECK_EQ(atomic_exchange(mine, 1), 0);
        use_stack(4096);
        CHECK_EQ(weft_is_main_thread(), on_first_thread());
        *mine = 0;
        weft_yield();
    }
}

ANY_CASE(identity, no_two_running_jobs_share_an_index)
{
    atomic_int taken[8] = {0};
    run_many(32, claim_index, taken);
}

static void check_is_plain_thread(void *unused)
{
    (void)unused;
    CHECK_EQ(weft_worker_index(), -1);
    CHECK_EQ(weft_worker_count(), -1);
    CHECK_EQ(weft_fiber_id(), -1);
    CHECK(weft_current() == NULL);
    CHECK(!weft_is_main_thread());
}

CASE(identity, a_plain_thread_has_none)
{
    check_is_plain_thread(NULL);
    start_scheduler(DEFAULTS);
    CHECK_OK(weft_run(scheduler, do_nothing, NULL));
    check_is_plain_thread(NULL);
    finish_scheduler();
    check_is_plain_thread(NULL);
}

typedef struct roll_call {
    weft_barrier all;
    atomic_int next;
    int64_t ids[20];
} roll_call;

static void note_fiber_id(void *arg)
{
    roll_call *r = arg;
    int64_t id = weft_fiber_id();
    r->ids[r->next++] = id;
    weft_barrier_wait(&r->all);
    CHECK_EQ(weft_fiber_id(), id);
}

ANY_CASE(identity, jobs_that_wait_together_have_distinct_lasting_fiber_ids)
{
    roll_call r = {0};
    CHECK_OK(weft_barrier_init(&r.all, 20));
    run_many(20, note_fiber_id, &r);
    for (int i = 0; i < 20; i++) {
        CHECK_LE(0, r.ids[i]);
        for (int j = 0; j < i; j++)
            CHECK(r.ids[i] != r.ids[j]);
    }
}

static void fail_with_errno(void *thread)
{
    check_is_plain_thread(NULL);
    *(long *)thread = thread_id();
    errno = ENOTTY;
}

ANY_CASE(blocking, runs_as_a_plain_thread_and_brings_errno_back)
{
    long caller = thread_id();
    long helper = 0;
    errno = 0;
    CHECK_OK(weft_blocking(fail_with_errno, &helper));
    CHECK_EQ(errno, ENOTTY);
    CHECK_EQ(helper == caller, weft_current() == NULL);
}

typedef struct blocked_calls {
    atomic_int inside;
    atomic_int returned;
    weft_event release;
} blocked_calls;

static void block_until_released(void *arg)
{
    blocked_calls *calls = arg;
    CHECK_LE(++calls->inside, WEFT_MAX_BLOCKING_THREADS);
    weft_event_wait(&calls->release);
    calls->inside--;
}

static void make_blocking_call(void *arg)
{
    blocked_calls *calls = arg;
    CHECK_OK(weft_blocking(block_until_released, calls));
    calls->returned++;
}

static void block_many(int count, int expected_at_once)
{
    blocked_calls calls = {0};
    weft_counter done = {0};
    spawn_many(count, make_blocking_call, &calls, &done);
    sleep_until_count(&calls.inside, expected_at_once);
    run_many(10, do_nothing, NULL);
    CHECK_EQ(calls.returned, 0);
    weft_event_set(&calls.release);
    weft_wait(&done, 0);
    CHECK_EQ(calls.returned, count);
}

ANY_CASE(blocking, leaves_the_workers_free)
{
    block_many(12, 12);
}

ONE_CASE(blocking, queues_calls_past_the_limit_of_helpers)
{
    skip_if(instrumented(), "the tool makes hundreds of threads slow or impossible");
    skip_if(sizeof(void *) == 4, "the address space sets a lower limit");
    start_scheduler(DEFAULTS);
    block_many(WEFT_MAX_BLOCKING_THREADS + 40, WEFT_MAX_BLOCKING_THREADS);
    finish_scheduler();
}
