/* The probes of runner/mixed_load.h on libweft. */
#include "runner/mixed_load.h"
#include "runner/patterns.h"
#include "runtimes/weft/host.h"

#include <weft.h>

static weft_scheduler *scheduler;
static weft_semaphore wake_ups;
static weft_counter others;
static bool slept;

/* A frame loop is the root job, and so is the load. */
static void in_root(struct probe *p)
{
    scheduler = weft_current();
    p->party(p, 0);
    weft_wait(&others, 0);
}

static const struct probe_host as_root = {jobs_enter, in_root, weft_yield, NULL};

static void loop(size_t count, range_fn *fn)
{
    weft_for(count, 1, WEFT_PRIORITY_NORMAL, fn, NULL);
}

static void await_wake_ups(void *probe)
{
    for (long i = ((struct probe *)probe)->count; i > 0; i--) {
        weft_semaphore_acquire(&wake_ups);
        stamp_job(NULL);
    }
}

static void wake_up(void)
{
    weft_semaphore_release(&wake_ups, 1);
}

static void woken(struct probe *p, int party)
{
    (void)party;
    weft_kick(&(weft_job){.fn = await_wake_ups, .arg = p}, &others);
    time_under_load(p, loop, wake_up);
}

static void sleep_often(void *probe)
{
    struct probe *p = probe;
    for (long i = 0; i < p->count; i++) {
        int64_t due = probe_now() + p->parameter;
        weft_sleep(p->parameter);
        probe_record(p, i, probe_now() - due);
    }
    __atomic_store_n(&slept, true, __ATOMIC_RELEASE);
}

static void timed(struct probe *p, int party)
{
    (void)party;
    probe_begin(p);
    weft_kick(&(weft_job){.fn = sleep_often, .arg = p}, &others);
    keep_loaded(loop, &slept);
    probe_end(p, p->count);
}

static void submit(void)
{
    probe_require(weft_submit(scheduler, &(weft_job){.fn = stamp_job}, &others) == 0,
                  "submit a job");
}

static void start_background(task_fn *job)
{
    weft_kick(&(weft_job){.fn = job, .priority = WEFT_PRIORITY_LOW}, &others);
}

SOLO(submitted, time_under_load, loop, submit)
SOLO(frames, time_frames, loop, start_background, weft_sleep)

const struct probe_row weft_load_rows[] = {
    {"loaded-wake", "weft", &as_root, woken},
    {"loaded-timer", "weft", &as_root, timed},
    {"loaded-submit", "weft", &as_root, submitted},
    {"frames", "weft", &as_root, frames},
    {0},
};
