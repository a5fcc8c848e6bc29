/* A profiler attached through the hooks. It adds up, for each job name, the time that such
 * jobs were on a worker: their waits do not count, and neither do jobs that those waits run.
 *
 * A profiler that knows fibers needs less: start and end open and close a zone, and resume and
 * suspend enter and leave the fiber. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft.h>

enum { WORKERS = 2, MAX_FIBERS = 256, MAX_DEPTH = 8, PARTS = 8 };

static const char *const names[] = {"frame", "physics", "stream", "other"};
enum { NAMES = sizeof names / sizeof *names };

/* Only one worker at a time is on a fiber, so neither of these needs a lock. */
static struct zones {
    int depth;
    int open[MAX_DEPTH];
} fibers[MAX_FIBERS];

static struct totals {
    _Alignas(64) double since;
    double seconds[NAMES];
    int jobs[NAMES];
} workers[WORKERS];

/* A hook must not call the library. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void on_resume(const weft_job_info *job, void *unused)
{
    (void)unused;
    workers[job->worker].since = now();
}

static void on_suspend(const weft_job_info *job, void *unused)
{
    const struct zones *zones = &fibers[job->fiber];
    struct totals *totals = &workers[job->worker];
    if (zones->depth > 0)
        totals->seconds[zones->open[zones->depth - 1]] += now() - totals->since;
    on_resume(job, unused);
}

static void on_start(const weft_job_info *job, void *unused)
{
    if (job->fiber >= MAX_FIBERS || fibers[job->fiber].depth == MAX_DEPTH)
        abort();             /* a real profiler's tables would grow */
    on_suspend(job, unused); /* the job whose wait runs this one, if there is one */
    int name = 0;
    while (name < NAMES - 1 && !(job->name && strcmp(job->name, names[name]) == 0))
        name++;
    fibers[job->fiber].open[fibers[job->fiber].depth++] = name;
    workers[job->worker].jobs[name]++;
}

static void on_end(const weft_job_info *job, void *unused)
{
    on_suspend(job, unused);
    fibers[job->fiber].depth--;
}

static void physics(void *unused)
{
    (void)unused;
    for (double end = now() + 0.001; now() < end;)
        ;
}

static void stream(void *unused)
{
    (void)unused;
    weft_sleep(5000000);
}

static void frame(void *unused)
{
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = stream, .name = "stream"}, &done);
    for (int i = 0; i < PARTS; i++)
        weft_kick(&(weft_job){.fn = physics, .arg = unused, .name = "physics"}, &done);
    weft_wait(&done, 0);
}

int main(void)
{
    static const weft_hooks hooks = {
        .start = on_start, .suspend = on_suspend, .resume = on_resume, .end = on_end};
    weft_scheduler *s;
    if (weft_create(&s, &(weft_config){.workers = WORKERS}) != 0)
        return 1;
    weft_set_hooks(s, &hooks);
    weft_counter done = {0};
    for (int i = 0; i < 10; i++) {
        if (weft_submit(s, &(weft_job){.fn = frame, .name = "frame"}, &done) != 0)
            return 1;
        weft_wait(&done, 0);
    }
    weft_destroy(s);

    int all_jobs = 0;
    for (int name = 0; name < NAMES; name++) {
        int jobs = 0;
        double seconds = 0;
        for (int w = 0; w < WORKERS; w++) {
            jobs += workers[w].jobs[name];
            seconds += workers[w].seconds[name];
        }
        printf("%-8s %3d jobs %8.3f ms\n", names[name], jobs, seconds * 1e3);
        all_jobs += jobs;
    }
    return all_jobs == 10 * (PARTS + 2) ? 0 : 1;
}
