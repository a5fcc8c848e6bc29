/* The calls that start jobs. */
#include "os/fatal.h"
#include "sched/counter.h"
#include "sched/job.h"
#include "sched/process.h"
#include "sched/ready.h"

/* Enough pieces to even out unequal ones, and few enough to cost nothing. */
enum { AUTOMATIC_BATCHES_PER_WORKER = 8 };

static bool is_priority(weft_priority priority)
{
    return priority >= WEFT_PRIORITY_LOW && priority <= WEFT_PRIORITY_HIGH;
}

/* NULL if there is none. */
static const char *fault_of(const weft_job *job)
{
    if (!job || !job->fn)
        return "the job has no function";
    if (!is_priority(job->priority))
        return "the job's priority is none of WEFT_PRIORITY_LOW, _NORMAL and _HIGH";
    if (job->flags & ~(unsigned)(WEFT_JOB_MAIN_THREAD | WEFT_JOB_STICKY | WEFT_JOB_KEEP))
        return "the job has an unknown flag";
    return NULL;
}

static enum level level_for(struct weft_scheduler *s, weft_priority priority)
{
    if (priority != WEFT_PRIORITY_NORMAL)
        wf_ready_use_priorities(s);
    return (enum level)(LEVEL_NORMAL - priority);
}

static inline void set_job_task(struct task *task, const weft_job *job, enum level level,
                                weft_counter *done, uint8_t epoch)
{
    task->kind = TASK_JOB;
    task->epoch = epoch;
    task->level = (uint8_t)level;
    task->flags = (uint8_t)job->flags;
    task->done = done;
    task->job.fn = job->fn;
    task->job.arg = job->arg;
    task->job.name = job->name;
}

static inline void push_job(struct worker *w, const weft_job *job, enum level level,
                            weft_counter *done)
{
    set_job_task(ready_reserve(w, level, RING_JOBS), job, level, done, w->fairness.epoch);
    ring_publish(&w->ends[level][RING_JOBS]);
    ready_notify(w->scheduler, level);
}

static bool post_job(struct weft_scheduler *s, const weft_job *job, weft_counter *done,
                     weft_counter *raise)
{
    struct task task = {0};
    set_job_task(&task, job, level_for(s, job->priority), done, 0);
    return wf_ready_post(s, job->flags & WEFT_JOB_MAIN_THREAD ? PLACE_MAIN : PLACE_ANY, &task,
                         raise);
}

static NOINLINE void queue_unusual_job(struct worker *w, const weft_job *job, weft_counter *done,
                                       const char *call)
{
    const char *fault = fault_of(job);
    if (fault)
        wf_fatal("%s: %s", call, fault);
    if (!(job->flags & WEFT_JOB_MAIN_THREAD))
        push_job(w, job, level_for(w->scheduler, job->priority), done);
    else if (!post_job(w->scheduler, job, done, NULL))
        wf_fatal("%s: out of memory", call);
}

static inline bool is_usual(const weft_job *job)
{
    return job->fn && job->priority == WEFT_PRIORITY_NORMAL && job->flags == 0;
}

/* For jobs that would only pass through the ring. Returns how many it has queued. */
static size_t queue_in_backlog(struct worker *w, const weft_job *jobs, size_t count,
                               weft_counter *done)
{
    struct queue *backlog = &w->shelves[LEVEL_NORMAL][RING_JOBS].backlog;
    size_t queued = 0;
    latch_close(&backlog->latch);
    for (struct task *task;
         queued < count && is_usual(&jobs[queued]) && (task = wf_queue_append(backlog)); queued++)
        set_job_task(task, &jobs[queued], LEVEL_NORMAL, done, w->fairness.epoch);
    latch_open(&backlog->latch);
    ready_notify(w->scheduler, LEVEL_NORMAL);
    return queued;
}

/* `done` has been raised. */
static ALWAYS_INLINE void queue_job(struct worker *w, const weft_job *job, weft_counter *done,
                                    const char *call)
{
    if (likely(job && is_usual(job)))
        push_job(w, job, LEVEL_NORMAL, done);
    else
        queue_unusual_job(w, job, done, call);
}

void weft_kick(const weft_job *job, weft_counter *done)
{
    struct worker *w = worker_of_job("weft_kick");
    if (done)
        counter_raise_for_kick(w->fiber, done, 1);
    queue_job(w, job, done, "weft_kick");
}

void weft_kick_batch(const weft_job *jobs, size_t count, weft_counter *done)
{
    struct worker *w = worker_of_job("weft_kick_batch");
    if (count > 0 && (!jobs || count > PTRDIFF_MAX / sizeof *jobs))
        wf_fatal("weft_kick_batch: there is no array of %zu jobs at %p", count, (const void *)jobs);
    if (done)
        counter_raise_for_kick(w->fiber, done, (int64_t)count);
    size_t i = 0;
    for (size_t queued = RING_SLOTS; queued == RING_SLOTS && count - i > RING_SLOTS; i += queued)
        queued = queue_in_backlog(w, jobs + i, RING_SLOTS, done);
    for (; i < count; i++)
        queue_job(w, &jobs[i], done, "weft_kick_batch");
}

int weft_submit(weft_scheduler *s, const weft_job *job, weft_counter *done)
{
    if (!s || fault_of(job))
        return -EINVAL;
    if (wf_predates_fork(s))
        return -ECHILD;
    if (weft_stopping(s))
        return -ECANCELED;
    wf_visit_begin(s);
    bool queued = post_job(s, job, done, done);
    wf_visit_end(s);
    return queued ? 0 : -ENOMEM;
}

void weft_for(size_t count, size_t batch, weft_priority priority, weft_range_fn *fn, void *arg)
{
    struct worker *w = worker_of_job("weft_for");
    if (!fn || !is_priority(priority))
        wf_fatal("weft_for: %s", fn ? "unknown priority" : "no function");
    if (count == 0)
        return;
    if (batch == 0) {
        size_t workers = (size_t)w->scheduler->worker_count;
        batch = (count - 1) / (AUTOMATIC_BATCHES_PER_WORKER * workers) + 1;
    }
    size_t batches = batch == 1 ? count : (count - 1) / batch + 1;
    if (batches > (uint64_t)INT64_MAX)
        wf_fatal("weft_for: %zu ranges are more than a counter holds", batches);

    /* Other workers write this line, and must not take the frames beside it along. */
    struct {
        weft_counter counter;
    } __attribute__((aligned(CACHE_LINE))) done = {{.changes_ = batches}};
    struct task whole = {
        .kind = TASK_RANGE,
        .level = (uint8_t)level_for(w->scheduler, priority),
        .done = &done.counter,
        .range = {fn, arg, 0, count, batch},
    };
    wf_run_and_join(w, &whole, "weft_for");
}
