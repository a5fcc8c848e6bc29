/* Runs that begin and end, rest, and shutdown. */
#include "scenario.h"

/* A job with some wait in it that ends by itself. */
static void do_chore(void *index)
{
    switch (model_random(5)) {
    case 0:
        weft_yield();
        break;
    case 1:
        weft_sleep_until(near_deadline());
        break;
    case 2:
        EXPECT(weft_blocking(count_run, index) == 0);
        return;
    case 3:
        kick(count_run, index_of(index));
        return;
    default:
        dawdle();
    }
    count_run(index);
}

static void do_sticky_chore(void *index)
{
    int worker = weft_worker_index();
    do_chore(index);
    EXPECT(weft_worker_index() == worker);
}

static void do_main_chore(void *index)
{
    EXPECT(weft_is_main_thread());
    do_chore(index);
    EXPECT(weft_is_main_thread());
}

static void submit_chore(int index)
{
    if (model_random(3) == 0)
        submit(do_sticky_chore, index, WEFT_JOB_STICKY);
    else
        submit(do_chore, index, 0);
}

/* ---- Worker 0 passes between callers of weft_run and the stand-in ---- */

static void start_chore(void *index)
{
    submit_chore(index_of(index));
    if (model_random(2))
        weft_yield();
}

static void run_once(void *index)
{
    int result = weft_run(world.scheduler, start_chore, index);
    EXPECT(result == 0 || result == -EBUSY);
    if (result != 0)
        submit_chore(index_of(index));
}

static void stand_in(void)
{
    create(between(1, 3));
    int count = between(2, 4);
    struct wf_thread *rival = start_thread(model_random(2) ? run_once : count_run, 0);
    for (int i = 1; i < count; i++) {
        if (model_random(3) == 0)
            submit_chore(i);
        else
            run_once(as_arg(i));
        dawdle();
    }
    wf_thread_join(rival);
    weft_wait(&world.done, 0);
    expect_each_ran_once(count);
    weft_destroy(world.scheduler);
}

/* ---- The main thread's idle call, and spinning ---- */

static void pump(void *unused)
{
    (void)unused;
    if (++world.total == world.count)
        gate_open(world.gates[0]);
}

static void await_pump(void *unused)
{
    (void)unused;
    weft_set_spin(world.scheduler, model_random(4) == 0);
    submit_chore(0);
    gate_pass(world.gates[0]);
    weft_set_spin(world.scheduler, false);
    weft_wait(&world.done, 0);
}

static void main_idle(void)
{
    world.count = between(1, 3);
    world.gates[0] = gate_create(1);
    /* The idle call may not wait for a mutex that a job holds. */
    if (world.gates[0]->kind == GATE_COND)
        world.gates[0]->kind = GATE_EVENT;
    world.scheduler = create_with((weft_config){
        .workers = between(1, 3), .main_idle = pump, .main_idle_period_ns = 10 * MICROSECOND});
    EXPECT(weft_run(world.scheduler, await_pump, NULL) == 0);
    weft_destroy(world.scheduler);
    expect_each_ran_once(1);
    gate_free(world.gates[0]);
}

/* ---- Idle is free. Polling through these long times would use up the run's steps. ---- */

static void sleep_long(void *unused)
{
    (void)unused;
    kick(do_chore, 0);
    if (model_random(2))
        model_compute(1000 * SECOND);
    int64_t deadline = weft_now() + 1000 * SECOND;
    weft_sleep_until(deadline);
    EXPECT(weft_now() >= deadline && weft_now() < deadline + SECOND);
}

static void rest(void)
{
    create(between(1, 3));
    EXPECT(weft_run(world.scheduler, sleep_long, NULL) == 0);
    model_compute(1000 * SECOND);
    weft_destroy(world.scheduler);
}

/* ---- A dump, a trace and hooks come and go while jobs run ---- */

static void on_event(const weft_job_info *job, void *unused)
{
    (void)unused;
    EXPECT(job->worker < world.workers);
}

static void observed(void)
{
    static const weft_hooks hooks = {on_event, on_event, on_event, on_event, NULL};
    create(between(1, 3));
    int count = between(1, 4);
    for (int i = 0; i < count; i++)
        submit_chore(i);
    FILE *sink = fopen("/dev/null", "w");
    EXPECT(sink);
    dawdle();
    if (model_random(2)) {
        int listed = weft_dump(world.scheduler, sink);
        EXPECT(listed >= 0 && listed <= count);
    } else {
        weft_set_hooks(world.scheduler, model_random(2) ? &hooks : NULL);
        EXPECT(weft_trace_start(world.scheduler, 8) == 0);
        dawdle();
        weft_set_hooks(world.scheduler, NULL);
        EXPECT(weft_trace_stop(world.scheduler, sink) == 0);
    }
    weft_destroy(world.scheduler);
    expect_each_ran_once(count);
    EXPECT(fclose(sink) == 0);
}

/* ---- Shutdown ---- */

static void open_gate(void *unused)
{
    (void)unused;
    dawdle();
    gate_open(world.gates[0]);
}

static void pass_gate(void *index)
{
    gate_pass(world.gates[0]);
    do_chore(index);
}

/* weft_destroy begins with jobs queued, parked, and being woken from outside. */
static void shutdown(void)
{
    create(between(1, 3));
    int count = between(1, 4);
    world.gates[0] = gate_create(1);
    submit(pass_gate, 0, 0);
    struct wf_thread *opener = start_thread(open_gate, 0);
    for (int i = 1; i < count; i++) {
        if (model_random(4) == 0)
            submit(do_main_chore, i, WEFT_JOB_MAIN_THREAD);
        else
            submit_chore(i);
    }
    if (model_random(4) == 0)
        EXPECT(weft_run(world.scheduler, do_nothing, NULL) == 0);
    dawdle();
    weft_destroy(world.scheduler);
    expect_each_ran_once(count);
    EXPECT(weft_counter_value(&world.done) == 0);
    wf_thread_join(opener);
    gate_free(world.gates[0]);
}

static void stop_soon(void *unused)
{
    (void)unused;
    dawdle();
    weft_stop(world.scheduler);
}

static void begin_and_end(void *unused)
{
    (void)unused;
    model_mark(MARK_BEGUN);
    weft_sleep_until(near_deadline());
    model_mark(MARK_ENDED);
}

static void kick_and_join(void *unused)
{
    (void)unused;
    for (int count = between(1, 6); count > 0; count--)
        kick(begin_and_end, 0);
    weft_wait(&world.done, 0);
}

static void stop(void)
{
    create(between(1, 3));
    struct wf_thread *stopper = start_thread(stop_soon, 0);
    int result = weft_run(world.scheduler, kick_and_join, NULL);
    EXPECT(result == 0 || result == -ECANCELED);
    wf_thread_join(stopper);
    weft_destroy(world.scheduler);
    EXPECT(model_marks(MARK_BEGUN) == model_marks(MARK_ENDED));
}

const struct scenario life_scenarios[] = {
    {"stand-in", stand_in},
    {"main-idle", main_idle},
    {"rest", rest},
    {"observed", observed},
    {"shutdown", shutdown},
    {"stop", stop},
    {0},
};
