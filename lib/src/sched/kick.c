/* The calls that start jobs. */
#include <stdlib.h>

#include "os/fatal.h"
#include "sched/counter.h"
#include "sched/inbox.h"
#include "sched/job.h"
#include "sched/tasks.h"

static bool is_priority(weft_priority priority)
{
    return priority >= WEFT_PRIORITY_LOW && priority <= WEFT_PRIORITY_HIGH;
}

static enum level level_of(weft_priority priority)
{
    return (enum level)(LEVEL_NORMAL - priority);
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

static inline void note_kick(const weft_job *job)
{
    note(EVENT_GIVE, SUBJECT(job->fn, job->arg), 1);
}

static struct task checked_task(const weft_job *job, weft_counter *done, const char *call)
{
    const char *fault = fault_of(job);
    if (fault)
        wf_fatal("%s: %s", call, fault);
    struct task task = {0};
    task_set_job(&task, job, done);
    note_kick(job);
    return task;
}

/* `w` is a worker of `s`, or NULL. */
static void queue_task(weft_scheduler *s, struct worker *w, enum level level,
                       const struct task *task, const char *call)
{
    if (w && !(task->flags & WEFT_JOB_MAIN_THREAD))
        wf_push(w, level, task);
    else if (!wf_post_job(s, level, task, NULL))
        wf_fatal("%s: out of memory", call);
}

/* ---- Kicks ---- */

static inline bool fits_deque(const struct worker *w, const weft_job *job)
{
    return job->fn && (unsigned)LEVEL_NORMAL - (unsigned)job->priority == w->level &&
           !(job->flags & ~(unsigned)(WEFT_JOB_STICKY | WEFT_JOB_KEEP));
}

static NOINLINE void queue_unusual_job(struct worker *w, const weft_job *job, weft_counter *done,
                                       const char *call)
{
    struct task task = checked_task(job, done, call);
    queue_task(w->scheduler, w, level_of(job->priority), &task, call);
}

/* `done` has been raised. */
static ALWAYS_INLINE void queue_job(struct worker *w, const weft_job *job, weft_counter *done,
                                    const char *call)
{
    if (unlikely(!job || !fits_deque(w, job))) {
        queue_unusual_job(w, job, done, call);
        return;
    }
    note_kick(job);
    struct slot *top = deque_top(w);
    task_set_job(&top->task, job, done);
    deque_push(w, top);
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
    /* Most of a large batch would only pass through the deque and the ring. */
    for (size_t usual = RING_SLOTS; usual == RING_SLOTS && count - i > RING_SLOTS; i += usual) {
        for (usual = 0; usual < RING_SLOTS && fits_deque(w, &jobs[i + usual]); usual++)
            note_kick(&jobs[i + usual]);
        wf_push_to_backlog(w, jobs + i, usual, done);
    }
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
    struct task task = {0};
    task_set_job(&task, job, done);
    note_kick(job);
    wf_visit_begin(s);
    bool queued = wf_post_job(s, level_of(job->priority), &task, done);
    wf_visit_end(s);
    return queued ? 0 : -ENOMEM;
}

/* ---- Kicks that wait for a counter ---- */

struct deferred {
    struct waiter waiter;
    struct task task;
    enum level level;
};

static void queue_deferred(struct worker *w, struct waiter *waiter)
{
    struct deferred *deferred = CONTAINER_OF(waiter, struct deferred, waiter);
    queue_task(waiter->scheduler, w, deferred->level, &deferred->task, "weft_kick_after");
    free(deferred);
}

void weft_kick_after(weft_counter *after, const weft_job *job, weft_counter *done)
{
    struct worker *w = worker_of_job("weft_kick_after");
    struct task task = checked_task(job, done, "weft_kick_after");
    note(EVENT_AFTER, (uintptr_t)after, 0);
    if (after && after == done)
        wf_fatal("weft_kick_after: the job would wait for the counter that it counts on");
    if (done)
        counter_raise_for_kick(w->fiber, done, 1);
    if (!after || counter_has_reached(after, 0)) {
        queue_task(w->scheduler, w, level_of(job->priority), &task, "weft_kick_after");
        return;
    }
    struct deferred *deferred = malloc(sizeof *deferred);
    if (!deferred)
        wf_fatal("weft_kick_after: out of memory");
    task.flags |= TASK_DEFERRED;
    tally_add(&w->tally.deferred, 1);
    *deferred = (struct deferred){
        .waiter = {.scheduler = w->scheduler, .wake = queue_deferred, .timer.key = WEFT_FOREVER},
        .task = task,
        .level = level_of(job->priority),
    };
    if (!wf_counter_enter(after, 0, &deferred->waiter))
        queue_deferred(w, &deferred->waiter);
}

/* ---- Loops ---- */

void wf_for(size_t count, size_t batch, weft_priority priority, weft_range_fn *fn, void *arg,
            const char *name)
{
    struct worker *w = worker_of_job("weft_for");
    if (!fn || !is_priority(priority))
        wf_fatal("weft_for: %s", fn ? "unknown priority" : "no function");
    if (count == 0)
        return;
    if (batch == 0)
        batch = (count - 1) / (RANGES_PER_WORKER * (size_t)w->scheduler->worker_count) + 1;

    /* Other workers write this line, and must not take the frames beside it along. */
    struct {
        weft_counter counter;
    } __attribute__((aligned(CACHE_LINE))) done = {{0}};
    struct task whole = {
        .call = {&done.counter, (weft_fn *)(void (*)(void))fn, arg},
        .name = name,
        .end = count,
        .flags = TASK_RANGE,
    };
    for (int parts = 1; parts < 2 * w->scheduler->worker_count; parts *= 2)
        whole.halvings++;
    task_set_batch(&whole, batch < count ? batch : count);
    size_t batches = batch == 1 ? count : (count - 1) / task_batch(&whole) + 1;
    if ((uint64_t)batches >> 63)
        wf_fatal("weft_for: %zu ranges are more than a counter holds", batches);
    done.counter.changes_ = batches;
    note(EVENT_GIVE, SUBJECT(fn, arg), (int64_t)batches);
    wf_run_and_join(w, level_of(priority), &whole, "weft_for");
    note(EVENT_REACH, (uintptr_t)&done.counter, 0);
}

void weft_for(size_t count, size_t batch, weft_priority priority, weft_range_fn *fn, void *arg)
{
    wf_for(count, batch, priority, fn, arg, "weft_for");
}
