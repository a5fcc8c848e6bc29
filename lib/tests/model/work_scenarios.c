/* Each job runs once, in its turn, and none is stranded. */
#include "scenario.h"

/* Now and then more workers than may search at once. */
static int several_workers(void)
{
    return model_random(16) == 0 ? 6 : between(2, 4);
}

/* ---- Push against steal ---- */

static void run_subtree(void *arg)
{
    int index = index_of(arg);
    count_run(arg);
    weft_counter children = {0};
    for (int child = 2 * index + 1; child <= 2 * index + 2 && child < world.count; child++) {
        weft_job job = job_of(run_subtree, child);
        weft_kick(&job, &children);
    }
    dawdle();
    weft_wait(&children, 0);
    EXPECT(2 * index + 1 >= world.count || world.runs[2 * index + 1] == 1);
}

static void tree(void)
{
    world.count = between(2, 10);
    run_root(between(1, 3), run_subtree);
    expect_each_ran_once(world.count);
}

/* More than a ring holds, so they spill into its backlog and come back. */
static void kick_many(void *unused)
{
    (void)unused;
    int count = between(1, MOST_JOBS);
    int batched = model_random(3) == 0 ? between(0, count) : 0;
    weft_job jobs[MOST_JOBS];
    for (int i = 0; i < batched; i++)
        jobs[i] = job_of(count_run, i);
    weft_kick_batch(jobs, (size_t)batched, &world.done);
    for (int i = batched; i < count; i++) {
        kick(count_run, i);
        if (model_random(8) == 0)
            weft_wait(&world.done, model_random(3));
    }
    weft_wait(&world.done, 0);
    expect_each_ran_once(count);
}

static void burst(void)
{
    run_root(between(1, 3), kick_many);
}

static void count_range(size_t begin, size_t end, void *unused)
{
    (void)unused;
    if (model_random(4) == 0)
        weft_yield();
    while (begin < end)
        world.runs[begin++]++;
}

static void run_loop(void *unused)
{
    (void)unused;
    int count = between(1, 12);
    weft_for((size_t)count, (size_t)model_random(3), job_of(NULL, 0).priority, count_range, NULL);
    EXPECT(weft_is_main_thread());
    expect_each_ran_once(count);
}

static void ranges(void)
{
    run_root(between(1, 3), run_loop);
}

/* ---- No stranded work. These end only if world.count jobs run at the same time. ---- */

static void meet_in_range(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end;
    meet(unused);
}

static void kick_and_compute(void *unused)
{
    world.count = between(2, world.workers);
    dawdle();
    if (model_random(4) == 0) {
        weft_priority priority = job_of(NULL, 0).priority;
        world.count -= priority == WEFT_PRIORITY_LOW; /* worker 0 need not help with those */
        weft_for((size_t)world.count, 1, priority, meet_in_range, NULL);
        return;
    }
    weft_job jobs[MOST_JOBS];
    for (int left = world.count - 1, batch; left > 0; left -= batch) {
        batch = between(1, left);
        for (int i = 0; i < batch; i++)
            jobs[i] = job_of(meet, 0);
        weft_kick_batch(jobs, (size_t)batch, &world.done);
        dawdle();
    }
    meet(unused);
}

static void kicked(void)
{
    run_root(several_workers(), kick_and_compute);
}

static void pass_and_meet(void *unused)
{
    gate_pass(world.gates[0]);
    meet(unused);
}

static void wake_and_compute(void *unused)
{
    world.count = between(2, world.workers);
    world.gates[0] = gate_create(world.count - 1);
    for (int i = 1; i < world.count; i++)
        kick(pass_and_meet, i);
    if (model_random(2))
        weft_yield(); /* so that some park on this worker */
    dawdle();
    gate_open(world.gates[0]);
    meet(unused);
}

static void woken(void)
{
    run_root(several_workers(), wake_and_compute);
    gate_free(world.gates[0]);
}

/* With nobody inside weft_run, so the last job needs the stand-in. */
static void submitted(void)
{
    create(between(1, 4));
    world.count = between(1, world.workers);
    world.gates[0] = gate_create(world.count);
    bool gated = model_random(2);
    for (int i = 0; i < world.count; i++) {
        submit(gated ? pass_and_meet : meet, i, 0);
        dawdle();
    }
    gate_open(world.gates[0]);
    model_await(MARK_REACHED, world.count);
    weft_destroy(world.scheduler);
    gate_free(world.gates[0]);
}

static void stick_and_meet(void *unused)
{
    model_mark(MARK_BEGUN);
    if (model_random(2))
        gate_pass(world.gates[0]);
    else
        weft_sleep(model_random(2 * MILLISECOND));
    meet(unused);
}

/* The worker that owes the last look at a kick may be woken for a job of its own. */
static void kick_and_distract(void *unused)
{
    weft_kick(&(weft_job){.fn = stick_and_meet, .flags = WEFT_JOB_STICKY}, &world.done);
    model_await(MARK_BEGUN, 1);
    dawdle();
    kick(pass_by, 0);
    dawdle();
    gate_open(world.gates[0]);
    meet(unused);
}

static void distracted(void)
{
    world.count = 3;
    world.gates[0] = gate_create(1);
    run_root(3, kick_and_distract);
    gate_free(world.gates[0]);
}

static void sleep_and_meet(void *unused)
{
    if (model_random(4) == 0)
        weft_sleep_until(near_deadline());
    weft_sleep(model_random(model_random(2) ? 12 * MICROSECOND : 10 * MILLISECOND));
    meet(unused);
}

static void release_a_token(void *unused)
{
    (void)unused;
    weft_semaphore_release(&world.semaphore, 1);
}

/* A wait that ends early leaves its deadline behind. This job's yield races with
 * the sleepers to find that nothing is due then. */
static void start_sleepers_and_compute(void *unused)
{
    for (int i = 1; i < world.count; i++)
        kick(sleep_and_meet, i);
    if (model_random(4)) {
        int64_t deadline = weft_now() + model_random(2 * MILLISECOND);
        kick(release_a_token, 0);
        (void)weft_semaphore_acquire_until(&world.semaphore, deadline);
        model_compute(deadline - weft_now());
        weft_yield();
    }
    meet(unused);
}

static void timers(void)
{
    create(between(2, 4));
    world.count = between(2, world.workers);
    submit(start_sleepers_and_compute, 0, 0);
    model_await(MARK_REACHED, world.count);
    weft_destroy(world.scheduler);
}

/* ---- A job that a wait runs can carry the waiter away from its only worker. ---- */

static void compute_unless_on_main(void *unused)
{
    (void)unused;
    if (!weft_is_main_thread())
        model_await(MARK_ENDED, 1);
}

static void wander(void *unused)
{
    (void)unused;
    weft_sleep_until(near_deadline());
    if (model_marks(MARK_BEGUN) == 0) {
        model_mark(MARK_BEGUN);
        weft_kick(&(weft_job){.fn = compute_unless_on_main}, NULL);
    }
}

static void join_wanderers(void *unused)
{
    (void)unused;
    for (int i = 0; i < 2; i++)
        weft_kick(&(weft_job){.fn = wander, .priority = between(0, WEFT_PRIORITY_HIGH)},
                  &world.done);
    weft_wait(&world.done, 0);
    EXPECT(weft_is_main_thread());
    model_mark(MARK_ENDED);
}

static void carried(void)
{
    run_root(between(2, 3), join_wanderers);
}

/* ---- Priorities and fairness ---- */

static void note_priority(void *priority)
{
    EXPECT(index_of(priority) <= world.total);
    world.total = index_of(priority);
}

static void pass_and_note_priority(void *priority)
{
    weft_event_wait(&world.gates[0]->event);
    note_priority(priority);
}

static void kick_at_any_priority(weft_fn *fn, int count)
{
    while (count-- > 0) {
        int priority = between(WEFT_PRIORITY_LOW, WEFT_PRIORITY_HIGH);
        weft_job job = job_of(fn, priority);
        job.priority = priority;
        weft_kick(&job, &world.done);
    }
}

static void mix_priorities(void *unused)
{
    (void)unused;
    world.total = WEFT_PRIORITY_HIGH;
    kick_at_any_priority(pass_and_note_priority, between(0, 6));
    weft_sleep(between(0, 1) * MILLISECOND);
    kick_at_any_priority(note_priority, between(1, 10));
    weft_event_set(&world.gates[0]->event);
    weft_wait(&world.done, 0);
}

static void priorities(void)
{
    world.gates[0] = gate_create(0);
    run_root(1, mix_priorities);
    gate_free(world.gates[0]);
}

static void note_priority_and_end(void *priority)
{
    note_priority(priority);
    model_mark(MARK_ENDED);
}

static void kick_own_job(void *unused)
{
    (void)unused;
    weft_kick(&(weft_job){.fn = note_priority_and_end}, &world.done);
    model_mark(MARK_BEGUN);
    model_await(MARK_REACHED, 1);
    weft_wait(&world.counter, -1); /* does not suspend, and orders the root's kick before */
}

static void kick_urgent_job(void *unused)
{
    (void)unused;
    world.total = WEFT_PRIORITY_HIGH;
    weft_kick(&(weft_job){.fn = kick_own_job}, &world.done);
    model_await(MARK_BEGUN, 1);
    weft_job job = job_of(note_priority_and_end, WEFT_PRIORITY_HIGH);
    job.priority = WEFT_PRIORITY_HIGH;
    weft_kick(&job, &world.done);
    weft_counter_add(&world.counter, -1);
    model_mark(MARK_REACHED);
    model_await(MARK_ENDED, 2);
}

static void urgent(void)
{
    model_tuning.tick_ns = AGES; /* or the urgent job may be in the monitor's hands */
    run_root(2, kick_urgent_job);
}

static void end_the_chains(void *unused)
{
    (void)unused;
    model_mark(MARK_ENDED);
}

/* Each link kicks the next, so its worker never runs dry. */
static void run_chain(void *unused)
{
    (void)unused;
    model_mark(MARK_BEGUN);
    model_compute(MILLISECOND);
    if (model_marks(MARK_ENDED) == 0)
        weft_kick(&(weft_job){.fn = run_chain}, &world.done);
}

static void bury_a_job(void *unused)
{
    (void)unused;
    weft_kick(&(weft_job){.fn = end_the_chains}, &world.done);
    weft_kick(&(weft_job){.fn = run_chain}, &world.done);
    weft_wait(&world.done, 0);
}

static void buried(void)
{
    model_tuning.tick_ns = 4 * MILLISECOND;
    run_root(1, bury_a_job);
}

static void hold_up_a_job(void *unused)
{
    (void)unused;
    weft_kick(&(weft_job){.fn = run_chain}, &world.done);
    model_await(MARK_BEGUN, 1);
    weft_kick(&(weft_job){.fn = end_the_chains}, &world.done);
    model_await(MARK_ENDED, 1);
}

static void held_up(void)
{
    model_tuning.tick_ns = 4 * MILLISECOND;
    run_root(2, hold_up_a_job);
}

const struct scenario work_scenarios[] = {
    {"tree", tree},
    {"burst", burst},
    {"ranges", ranges},
    {"kicked", kicked},
    {"woken", woken},
    {"submitted", submitted},
    {"distracted", distracted},
    {"timers", timers},
    {"carried", carried},
    {"priorities", priorities},
    {"urgent", urgent},
    {"buried", buried},
    {"held-up", held_up},
    {0},
};
