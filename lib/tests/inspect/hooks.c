/* The hooks at start, suspend, resume and end. */
#include "case.h"

/* ---- Their order ---- */

/* A job's name is one letter, and each of its events adds a mark and that letter. */
static void note(const weft_job_info *job, diary *d, char mark)
{
    if (job->name && strlen(job->name) == 1) {
        diary_add(d, mark);
        diary_add(d, job->name[0]);
    }
}

static void note_start(const weft_job_info *job, void *d)
{
    note(job, d, '(');
}

static void note_suspend(const weft_job_info *job, void *d)
{
    note(job, d, '-');
}

static void note_resume(const weft_job_info *job, void *d)
{
    note(job, d, '+');
}

static void note_end(const weft_job_info *job, void *d)
{
    note(job, d, ')');
}

static void wait_for_b(void *event)
{
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = set_event, .arg = event, .name = "c"}, NULL);
    weft_kick(&(weft_job){.fn = await_event, .arg = event, .name = "b"}, &done);
    weft_wait(&done, 0);
}

static void run_abc(const weft_hooks *hooks)
{
    weft_event event = {0};
    weft_counter done = {0};
    weft_set_hooks(scheduler, hooks);
    spawn_job((weft_job){.fn = wait_for_b, .arg = &event, .name = "a"}, &done);
    weft_wait(&done, 0);
}

ONE_CASE(hooks, nest_and_name_the_innermost_job)
{
    diary d = {0};
    const weft_hooks hooks = {note_start, note_suspend, note_resume, note_end, &d};
    start_scheduler((weft_config){.workers = 1});
    run_abc(&hooks);
    CHECK_DIARY(&d, "(a(b-b(c)c+b)b)a");
    finish_scheduler();
}

ONE_CASE(hooks, are_optional_and_independent_of_a_trace)
{
    diary d = {0};
    const weft_hooks hooks = {.end = note_end, .arg = &d};
    start_scheduler((weft_config){.workers = 1});
    CHECK_OK(weft_trace_start(scheduler, 100));
    run_abc(&hooks);
    CHECK_OK(weft_trace_stop(scheduler, NULL));
    weft_counter done = {0};
    spawn_job((weft_job){.fn = do_nothing, .name = "d"}, &done);
    weft_wait(&done, 0);
    run_abc(NULL);
    finish_scheduler();
    CHECK_DIARY(&d, ")c)b)a)d");
}

/* ---- What they are told ---- */

enum { MOST_WORKERS = 8, JOBS = 200 };

typedef struct tracker {
    weft_job_info running[MOST_WORKERS];
    atomic_int starts, suspensions, resumptions, ends;
    weft_mutex mutex;
} tracker;

static void track_start(const weft_job_info *job, void *arg)
{
    tracker *t = arg;
    t->running[job->worker] = *job;
    t->starts++;
    errno = EDOM;
}

static void track_resume(const weft_job_info *job, void *arg)
{
    tracker *t = arg;
    t->running[job->worker] = *job;
    t->resumptions++;
    errno = EDOM;
}

static void track_suspend(const weft_job_info *job, void *arg)
{
    tracker *t = arg;
    CHECK_EQ(t->running[job->worker].fiber, job->fiber);
    t->suspensions++;
    errno = EDOM;
}

static void track_end(const weft_job_info *job, void *arg)
{
    tracker *t = arg;
    CHECK_EQ(t->running[job->worker].fiber, job->fiber);
    t->ends++;
}

static void wait_in_several_ways(void *arg)
{
    tracker *t = arg;
    errno = ERANGE;
    weft_mutex_lock(&t->mutex);
    weft_yield();
    weft_mutex_unlock(&t->mutex);
    weft_sleep(50 * MICROSECOND);
    CHECK_EQ(errno, ERANGE);
    CHECK_EQ(t->running[weft_worker_index()].fiber, weft_fiber_id());
    CHECK(t->running[weft_worker_index()].name == NULL);
}

CASE(hooks, see_every_job_on_its_worker_and_fiber)
{
    tracker t = {0};
    const weft_hooks hooks = {track_start, track_suspend, track_resume, track_end, &t};
    start_scheduler(DEFAULTS);
    weft_set_hooks(scheduler, &hooks);
    run_many(JOBS, wait_in_several_ways, &t);
    uint64_t suspensions = stats().suspensions;
    finish_scheduler();
    CHECK_EQ(t.starts, JOBS);
    CHECK_EQ(t.ends, JOBS);
    CHECK_LT(0, suspensions);
    CHECK_EQ(t.suspensions, suspensions);
    CHECK_EQ(t.resumptions, suspensions);
}
