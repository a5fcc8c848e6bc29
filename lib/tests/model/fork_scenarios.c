/* What a private worker holds, and what makes a busy worker look up. */
#include "scenario.h"

/* ---- Push and pop against ask and force ---- */

static void fork_subtree(void *arg)
{
    int first = 2 * index_of(arg) + 1;
    count_run(arg);
    if (model_random(4) == 0)
        dawdle();
    if (model_random(16) == 0)
        weft_yield();
    if (first + 1 >= world.count)
        return;
    weft_join(fork_subtree, as_arg(first), fork_subtree, as_arg(first + 1));
    EXPECT(world.runs[first] == 1 && world.runs[first + 1] == 1);
}

static void forks(void)
{
    world.count = 2 * between(1, 11) + 1;
    run_root(between(1, 3), fork_subtree);
    expect_each_ran_once(world.count);
}

/* Deeper than a deque, with kicks between the forks, and halves that wait for each other. */
static void answer_first_half(void *depth)
{
    int index = 2 * index_of(depth);
    gate_open(world.gates[index]);
    gate_pass(world.gates[index + 1]);
}

static void descend(void *depth);

static void await_second_half(void *depth)
{
    int index = 2 * index_of(depth);
    if (model_random(2))
        kick(count_run, index_of(depth));
    else
        count_run(depth);
    descend(as_arg(index_of(depth) + 1));
    gate_pass(world.gates[index]);
    gate_open(world.gates[index + 1]);
}

static void descend(void *depth)
{
    if (index_of(depth) < world.count)
        weft_join(await_second_half, depth, answer_first_half, depth);
}

static void halves(void)
{
    world.count = between(1, 5);
    for (int i = 0; i < 2 * world.count; i++)
        world.gates[i] = gate_create(1);
    run_root(between(1, 3), descend);
    expect_each_ran_once(world.count);
    for (int i = 0; i < 2 * world.count; i++)
        gate_free(world.gates[i]);
}

/* Each range waits for a neighbour, so none may be stuck behind a running one. */
static void follow_neighbour(size_t begin, size_t end, void *upwards)
{
    (void)end;
    int place = upwards ? (int)begin : world.count - 1 - (int)begin;
    weft_progress_wait(&world.progress[0], (uint64_t)place);
    EXPECT(world.total++ == place);
    weft_progress_set(&world.progress[0], (uint64_t)place + 1);
}

static void run_chained_loop(void *unused)
{
    (void)unused;
    world.count = between(2, 7);
    weft_for((size_t)world.count, 1, job_of(NULL, 0).priority, follow_neighbour,
             as_arg(model_random(2)));
    EXPECT(world.total == world.count);
}

static void chained(void)
{
    run_root(between(1, 3), run_chained_loop);
}

/* ---- Nothing stays hidden from an idle worker ---- */

static void meet_in_halves(void *count)
{
    int half = index_of(count) / 2;
    if (half == 0)
        meet(NULL);
    else
        weft_join(meet_in_halves, as_arg(half), meet_in_halves, as_arg(index_of(count) - half));
}

static void fork_and_compute(void *unused)
{
    (void)unused;
    world.count = between(2, world.workers);
    dawdle();
    meet_in_halves(as_arg(world.count));
}

static void forked(void)
{
    run_root(between(2, 3), fork_and_compute);
}

static void pass_and_end(void *unused)
{
    (void)unused;
    model_mark(MARK_BEGUN);
    gate_pass(world.gates[0]);
    model_mark(MARK_ENDED);
}

static void open_gate_and_compute(void *unused)
{
    (void)unused;
    gate_open(world.gates[0]);
    model_await(MARK_ENDED, 1);
}

/* No sleeper is woken for a main-thread job. */
static void kick_opener_and_pass(void *unused)
{
    model_compute(model_random(6 * MICROSECOND));
    weft_kick(&(weft_job){.fn = open_gate_and_compute, .flags = WEFT_JOB_MAIN_THREAD}, NULL);
    pass_and_end(unused);
}

/* Its worker parks one job, goes on to another that wakes it, and is never heard of again. */
static void park_and_go_on(void *unused)
{
    (void)unused;
    hold_other_workers();
    join_a_few_times();
    bool both = model_random(2);
    if (both)
        weft_kick(&(weft_job){.fn = open_gate_and_compute}, &world.done);
    weft_kick(&(weft_job){.fn = both ? pass_and_end : kick_opener_and_pass}, &world.done);
    model_mark(MARK_RELEASED);
    weft_wait(&world.done, 0);
}

static void left_behind(void)
{
    world.gates[0] = gate_create(1);
    run_root_as_is(between(2, 3), park_and_go_on);
    gate_free(world.gates[0]);
}

static void swap_with_root(void *unused)
{
    model_mark(MARK_RELEASED);
    model_compute(model_random(8 * MICROSECOND));
    weft_progress_set(&world.progress[0], 1);
    weft_progress_wait(&world.progress[1], 1);
    pass_by(unused);
}

/* A polled job that can move takes the place of one that cannot, as other workers go to sleep. */
static void poll_and_compute(void *unused)
{
    (void)unused;
    hold_other_workers();
    weft_kick(&(weft_job){.fn = swap_with_root}, &world.done);
    weft_progress_wait(&world.progress[0], 1);
    weft_progress_set(&world.progress[1], 1);
    model_await(MARK_REACHED, 1);
}

static void rotated(void)
{
    run_root_as_is(2, poll_and_compute);
}

/* ---- Boundaries. No worker runs dry, and the job that ends that comes from elsewhere. ---- */

static void end_the_loops(void *unused)
{
    (void)unused;
    model_mark(MARK_ENDED);
}

static void compute_in_range(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end, (void)unused;
}

static void pass_boundaries(void *unused)
{
    (void)unused;
    model_mark(MARK_REACHED);
    /* A wait that is already over leaves polled fibers to the next tick. */
    int kinds = world.total == 0 && model_tuning.tick_ns == AGES ? 2 : 3;
    for (int kind = model_random(kinds); model_marks(MARK_ENDED) == 0;) {
        if (kind == 0)
            weft_join(do_nothing, NULL, do_nothing, NULL);
        else if (kind == 1)
            weft_for(2, 1, weft_current_priority(), compute_in_range, NULL);
        else
            weft_wait(&world.counter, 0);
        model_compute(model_random(4) ? MICROSECOND : MILLISECOND);
    }
}

static void sleep_and_end(void *unused)
{
    weft_sleep(20 * MILLISECOND);
    end_the_loops(unused);
}

static void end_the_loops_from_outside(void *unused)
{
    (void)unused;
    dawdle();
    dawdle();
    if (world.total == 0)
        gate_open(world.gates[0]);
    else
        EXPECT(weft_submit(world.scheduler,
                           &(weft_job){.fn = world.total == 1 ? end_the_loops : sleep_and_end,
                                       .priority = between(0, WEFT_PRIORITY_HIGH),
                                       .flags = model_random(4) ? 0 : WEFT_JOB_MAIN_THREAD},
                           &world.done) == 0);
}

static void keep_workers_busy(void *unused)
{
    world.total = model_random(3);
    if (world.total == 0) {
        weft_kick(&(weft_job){.fn = pass_and_end}, &world.done);
        while (model_marks(MARK_BEGUN) == 0)
            weft_sleep(MICROSECOND);
    }
    struct wf_thread *outsider = start_thread(end_the_loops_from_outside, 0);
    for (int i = 1; i < world.workers; i++)
        weft_kick(&(weft_job){.fn = pass_boundaries}, &world.done);
    pass_boundaries(unused);
    wf_thread_join(outsider);
}

static void interrupted(void)
{
    world.gates[0] = gate_create(1);
    world.gates[0]->untimed = true; /* a job that yields needs a tick */
    run_root(between(1, 3), keep_workers_busy);
    gate_free(world.gates[0]);
}

/* The other worker passes boundaries in less urgent work, and the root is never heard of again. */
static void kick_urgent_and_compute(void *unused)
{
    (void)unused;
    weft_kick(&(weft_job){.fn = pass_boundaries}, &world.done);
    model_await(MARK_REACHED, 1);
    for (int round = 1, rounds = between(1, 10); round <= rounds; round++) {
        weft_kick(&(weft_job){.fn = pass_by, .priority = WEFT_PRIORITY_HIGH}, &world.done);
        model_await(MARK_REACHED, 1 + round);
    }
    model_mark(MARK_ENDED);
}

static void hinted(void)
{
    run_root(2, kick_urgent_and_compute);
}

/* ---- Relief. Only the monitor can bring these jobs to the worker that passes boundaries. ---- */

static void leave_job_behind(void *unused)
{
    (void)unused;
    bool wakes = model_random(2);
    if (wakes) {
        weft_kick(&(weft_job){.fn = pass_and_end}, &world.done);
        while (model_marks(MARK_BEGUN) == 0)
            weft_sleep(MICROSECOND);
    }
    weft_kick(&(weft_job){.fn = pass_boundaries, .flags = WEFT_JOB_STICKY}, &world.done);
    model_await(MARK_REACHED, 1);
    join_a_few_times();
    if (wakes)
        gate_open(world.gates[0]);
    else
        weft_kick(&(weft_job){.fn = end_the_loops}, &world.done);
    model_await(MARK_ENDED, 1);
}

static void relieved(void)
{
    model_tuning.tick_ns = 50 * MICROSECOND << model_random(4);
    world.gates[0] = gate_create(1);
    run_root_as_is(2, leave_job_behind);
    gate_free(world.gates[0]);
}

static void kick_and_take_long(void *index)
{
    weft_kick(&(weft_job){count_run, index, WEFT_PRIORITY_LOW, 0, NULL}, NULL);
    for (int steps = between(1, 6); steps > 0; steps--) {
        model_compute(model_random(4 * MICROSECOND));
        if (index_of(index) == 0)
            weft_wait(&world.counter, 0);
    }
}

/* The last job may be in the monitor's hands when all workers run dry. */
static void relieved_late(void)
{
    model_tuning.tick_ns = MICROSECOND << model_random(3);
    create(2);
    for (int i = 0; i < 2; i++)
        submit(kick_and_take_long, i, 0);
    weft_destroy(world.scheduler);
    expect_each_ran_once(2);
}

/* ---- Background work, which worker 0 shuns ---- */

static void note_background_job(void *index)
{
    EXPECT(weft_worker_index() != 0);
    count_run(index);
}

static void await_background_jobs(void *unused)
{
    (void)unused;
    world.count = between(1, 4);
    for (int i = 0; i < world.count; i++) {
        const weft_job job = {note_background_job, as_arg(i), WEFT_PRIORITY_LOW, 0, NULL};
        if (model_random(2))
            weft_kick(&job, &world.done);
        else
            EXPECT(weft_submit(world.scheduler, &job, &world.done) == 0);
        dawdle();
    }
    EXPECT(weft_wait_until(&world.done, 0, WEFT_FOREVER - 1) == 0); /* a wait that joins nothing */
    expect_each_ran_once(world.count);
}

static void background(void)
{
    run_root(between(2, 3), await_background_jobs);
}

/* Worker 0 may be the searcher that such a job's poster relies on. */
static void submit_background_job(void *unused)
{
    (void)unused;
    model_compute(model_random(6 * MICROSECOND));
    const weft_job job = {note_background_job, as_arg(0), WEFT_PRIORITY_LOW, 0, NULL};
    EXPECT(weft_submit(world.scheduler, &job, &world.done) == 0);
    weft_wait(&world.done, 0);
    weft_counter_add(&world.counter, -1);
}

static void await_submitter(void *unused)
{
    (void)unused;
    dawdle();
    struct wf_thread *submitter = start_thread(submit_background_job, 0);
    weft_wait(&world.counter, -1);
    wf_thread_join(submitter);
}

static void shunned(void)
{
    run_root(2, await_submitter);
}

static void wake_from_background(void *unused)
{
    (void)unused;
    weft_event_set(&world.gates[0]->event);
    for (int kicks = between(0, 6); kicks > 0; kicks--)
        weft_kick(&(weft_job){.fn = do_nothing, .priority = WEFT_PRIORITY_LOW}, &world.done);
    model_mark(MARK_REACHED);
    model_await(MARK_ENDED, 1);
}

static void await_event_and_end(void *unused)
{
    weft_kick(&(weft_job){.fn = wake_from_background, .priority = WEFT_PRIORITY_LOW}, &world.done);
    weft_event_wait(&world.gates[0]->event);
    end_the_loops(unused);
}

static void start_waiter_and_compute(void *unused)
{
    (void)unused;
    weft_kick(&(weft_job){.fn = await_event_and_end}, &world.done);
    model_await(MARK_REACHED, 1);
}

/* A worker that is in background work holds a woken job that worker 0 would run. */
static void overshadowed(void)
{
    model_tuning.frame_ns = AGES;
    world.gates[0] = gate_create(1);
    create(2);
    EXPECT(weft_run(world.scheduler, start_waiter_and_compute, NULL) == 0);
    model_await(MARK_ENDED, 1);
    weft_destroy(world.scheduler);
    gate_free(world.gates[0]);
}

/* Once the frames have stopped, background work gets all workers. */
static void last_frame(void)
{
    model_tuning.frame_ns = MICROSECOND << model_random(12);
    create(between(2, 3));
    world.count = world.workers;
    for (int frames = between(1, 2); frames > 0; frames--) {
        EXPECT(weft_run(world.scheduler, do_nothing, NULL) == 0);
        dawdle();
    }
    for (int i = 0; i < world.count; i++)
        EXPECT(weft_submit(world.scheduler, &(weft_job){.fn = meet, .priority = WEFT_PRIORITY_LOW},
                           NULL) == 0);
    model_await(MARK_REACHED, world.count);
    weft_destroy(world.scheduler);
}

const struct scenario fork_scenarios[] = {
    {"forks", forks},
    {"halves", halves},
    {"chained", chained},
    {"forked", forked},
    {"left-behind", left_behind},
    {"rotated", rotated},
    {"interrupted", interrupted},
    {"hinted", hinted},
    {"relieved", relieved},
    {"relieved-late", relieved_late},
    {"background", background},
    {"shunned", shunned},
    {"overshadowed", overshadowed},
    {"last-frame", last_frame},
    {0},
};
