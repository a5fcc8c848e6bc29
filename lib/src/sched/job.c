#include "sched/job.h"

#include "os/fatal.h"
#include "sched/choose.h"
#include "sched/counter.h"
#include "sched/fiber.h"

enum { JOIN_POLLS = 4 };

void wf_outside_job(const char *call)
{
    wf_fatal("%s: called outside a job. A plain thread starts jobs with weft_submit or weft_run",
             call);
}

/* ---- One job ---- */

/* Runs only while the stack unwinds. A waiter that ran the job could otherwise
 * catch its exception, and go on with the scheduler's state torn. */
static inline void refuse_unwinding(struct job *const *running)
{
    if (*running)
        wf_fatal("an exception or pthread_exit left the job %.100s: a job must return",
                 (*running)->name ? (*running)->name : "(no name)");
}

#define CALL_AS(frame, call)                                                                       \
    do {                                                                                           \
        __attribute__((cleanup(refuse_unwinding))) struct job *running = (frame);                  \
        call;                                                                                      \
        running = NULL;                                                                            \
    } while (0)

static ALWAYS_INLINE void job_begin(struct worker *w, struct job *job, const char *name,
                                    enum level level, unsigned flags)
{
    *job = (struct job){
        .outer = w->fiber->job, .name = name, .place = PLACE_ANY, .level = (uint8_t)level};
    if (unlikely(flags & ~(unsigned)WEFT_JOB_KEEP))
        job->place = (int16_t)(flags & WEFT_JOB_MAIN_THREAD ? PLACE_MAIN : w->index);
    w->fiber->job = job;
    tally_add(&w->tally.jobs, 1);
    observe(w, EVENT_START, NULL);
    wf_carried_start(&w->carrier);
}

static ALWAYS_INLINE struct worker *job_end(struct fiber *fiber, struct job *job)
{
    if (unlikely((uintptr_t)job->locals | (uintptr_t)job->scratch))
        fiber->worker->scheduler->services->end_job(fiber);
    observe(fiber->worker, EVENT_END, NULL);
    fiber->job = job->outer;
    return fiber->worker;
}

static ALWAYS_INLINE struct worker *run_job(struct worker *w, const struct task *task)
{
    if (unlikely(attention_of(w->scheduler) & ATTEND_STOP) && !(task->flags & WEFT_JOB_KEEP)) {
        tally_add(&w->tally.discarded, 1);
        return w;
    }
    struct fiber *fiber = w->fiber;
    struct job job;
    job_begin(w, &job, task->job.name, task->level, task->flags);
    CALL_AS(&job, task->job.fn(task->job.arg));
    return job_end(fiber, &job);
}

/* ---- Ranges. Their counter counts batches. ---- */

/* Queues the upper half, then the upper half of the rest, and so on down to one
 * batch. A thief takes the largest piece, and no batch waits behind a running one. */
static ALWAYS_INLINE size_t split_off_rest(struct worker *w, const struct task *whole)
{
    const struct range_task *range = &whole->range;
    size_t end = range->end;
    if (end - range->begin <= range->batch)
        return end;
    size_t batches = end - range->begin;
    if (range->batch > 1)
        batches = (batches - 1) / range->batch + 1;
    do {
        batches = (batches + 1) / 2;
        struct task *half = ready_reserve(w, whole->level, RING_JOBS);
        half->kind = TASK_RANGE;
        half->level = whole->level;
        half->epoch = w->fairness.epoch;
        half->done = whole->done;
        half->range = (struct range_task){range->fn, range->arg,
                                          range->begin + batches * range->batch, end, range->batch};
        end = half->range.begin;
        ring_publish(&w->ends[whole->level][RING_JOBS]);
    } while (batches > 1);
    ready_notify(w->scheduler, whole->level);
    return end;
}

/* Goes on with the same loop's pieces while it can, and reports them as one.
 * That delays nobody: the loop's only waiter needs the piece that is running. */
static NOINLINE int64_t run_range(struct worker *w, const struct task *task)
{
    struct fiber *fiber = w->fiber;
    int64_t finished = 0;
    do {
        const struct task piece = {
            .level = task->level,
            .done = task->done,
            .range = {task->range.fn, task->range.arg, task->range.begin, task->range.end,
                      task->range.batch},
        };
        size_t end = split_off_rest(w, &piece);
        struct job job;
        job_begin(w, &job, "weft_for", piece.level, 0);
        CALL_AS(&job, piece.range.fn(piece.range.begin, end, piece.range.arg));
        w = job_end(fiber, &job);
        finished++;
        /* A woken job goes first, or pieces that wait would start faster than they end. */
        task = ring_may_hold_tasks(&w->ends[piece.level][RING_WOKEN])
                   ? NULL
                   : choose_inline(w, piece.level, piece.done);
    } while (task);
    return finished;
}

/* Returns what is then left on the task's counter. */
static ALWAYS_INLINE int64_t run_and_count(struct worker *w, const struct task *task)
{
    struct fiber *fiber = w->fiber;
    weft_counter *done = task->done;
    int64_t finished = 1;
    if (task->kind == TASK_JOB)
        run_job(w, task);
    else
        finished = run_range(w, task);
    return done ? counter_add(fiber->worker, done, -finished) : 0;
}

struct worker *wf_run(struct worker *w, const struct task *task)
{
    struct fiber *fiber = w->fiber;
    run_and_count(w, task);
    return fiber->worker;
}

/* ---- Jobs that a wait runs ---- */

/* A job that ran inside this one may have carried the fiber to another worker. */
static NOINLINE void return_to_place(struct worker *w)
{
    w->fiber->waiter = NULL;
    wf_ready_post_fiber(w->scheduler, w->fiber);
    wf_suspend(w);
}

/* The wait is over, but a job that it ran has made a more urgent one ready. */
static NOINLINE void give_way(struct worker *w, enum level level)
{
    if (!wf_choose_is_outranked(w, level))
        return;
    w->fiber->waiter = NULL;
    ready_resume(w, w->fiber, RING_WOKEN);
    wf_suspend(w);
}

/* Thieves began their shares a little after this job began its own. */
static NOINLINE bool ends_soon(const struct worker *w, enum level level, const weft_counter *c,
                               int64_t at_most)
{
    if (w->alone || ring_may_hold_tasks(&w->ends[level][RING_JOBS]))
        return false;
    for (int polls = 0; polls < JOIN_POLLS; polls++) {
        cpu_relax();
        if (counter_has_reached(c, at_most))
            return true;
    }
    return false;
}

static ALWAYS_INLINE void join(struct worker *w, enum level level, const struct task *task,
                               weft_counter *c, int64_t at_most, const char *call)
{
    struct fiber *fiber = w->fiber;
    const struct job *waiter = fiber->job;
    struct wf_carried carried;
    wf_carried_save(&w->carrier, &carried);
    bool reached;
    do {
        reached = run_and_count(w, task) <= at_most;
        w = fiber->worker;
    } while (!reached && (task = choose_inline(w, level, c)));
    wf_carried_restore(&w->carrier, &carried);

    if (!reached && !ends_soon(w, level, c, at_most))
        wf_counter_park(w, c, at_most, call);
    else if (unlikely(attention_of(w->scheduler) & ATTEND_PRIORITIES))
        give_way(w, level);
    if (unlikely(!may_run_on(waiter, fiber->worker)))
        return_to_place(fiber->worker);
}

static ALWAYS_INLINE void join_at(struct worker *w, enum level level, weft_counter *c,
                                  int64_t at_most, const char *call)
{
    const struct task *task = fiber_has_room(w->fiber) ? choose_inline(w, level, c) : NULL;
    if (likely(task))
        join(w, level, task, c, at_most, call);
    else
        wf_counter_park(w, c, at_most, call);
}

static NOINLINE void join_carefully(struct worker *w, weft_counter *c, int64_t at_most,
                                    const char *call)
{
    join_at(w, w->fiber->job->level, c, at_most, call);
}

void wf_join(struct worker *w, weft_counter *c, int64_t at_most, const char *call)
{
    if (is_routine(w))
        join_at(w, LEVEL_NORMAL, c, at_most, call);
    else
        join_carefully(w, c, at_most, call);
}

void wf_run_and_join(struct worker *w, const struct task *first, const char *call)
{
    if (first->level == w->fiber->job->level && fiber_has_room(w->fiber) &&
        (is_routine(w) || wf_choose_allows_inline(w, first->level))) {
        w->turns_to_tick--;
        join(w, first->level, first, first->done, 0, call);
    } else {
        ready_push(w, RING_JOBS, first);
        wf_counter_park(w, first->done, 0, call);
    }
}

/* ---- What a job can ask about itself ---- */

int weft_worker_index(void)
{
    const struct worker *w = current_worker();
    return w ? w->index : -1;
}

int weft_worker_count(void)
{
    const struct worker *w = current_worker();
    return w ? w->scheduler->worker_count : -1;
}

weft_scheduler *weft_current(void)
{
    const struct worker *w = current_worker();
    return w ? w->scheduler : NULL;
}

int64_t weft_fiber_id(void)
{
    const struct worker *w = current_worker();
    return w ? w->fiber->id : -1;
}
