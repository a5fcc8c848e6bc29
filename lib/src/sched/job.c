#include "sched/job.h"

#include "os/fatal.h"
#include "sched/choose.h"
#include "sched/counter.h"
#include "sched/inbox.h"
#include "sched/park.h"

void wf_outside_job(const char *call)
{
    wf_fatal("%s: called outside a job. A plain thread starts jobs with weft_submit or weft_run",
             call);
}

void weft_misuse_(const char *message)
{
    wf_fatal("%s", message);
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

static ALWAYS_INLINE void job_begin(struct worker *w, struct job *job, const weft_call_ *call,
                                    const char *name, int place)
{
    *job = (struct job){.outer = w->fiber->job, .name = name, .place = (int16_t)place};
    w->fiber->job = job;
    tally_add(&w->tally.jobs, 1);
    observe(w, EVENT_START, call);
    wf_carried_start(&w->carrier);
}

static ALWAYS_INLINE struct worker *job_end(struct fiber *fiber, struct job *job, const void *done)
{
    if (unlikely((uintptr_t)job->locals | (uintptr_t)job->scratch))
        fiber->worker->scheduler->services->end_job(fiber);
    observe(fiber->worker, EVENT_END, done);
    fiber->job = job->outer;
    return fiber->worker;
}

static ALWAYS_INLINE void run_job(struct worker *w, const struct task *task)
{
    unsigned flags = task->flags;
    int place = PLACE_ANY;
    if (unlikely(flags & ~(unsigned)WEFT_JOB_KEEP)) {
        tally_add(&w->tally.deferred_started, (flags & TASK_DEFERRED) != 0);
        place = flags & WEFT_JOB_MAIN_THREAD ? PLACE_MAIN
                : flags & WEFT_JOB_STICKY    ? w->index
                                             : PLACE_ANY;
    }
    if (unlikely(load_relaxed(&w->scheduler->stopped)) && !(flags & WEFT_JOB_KEEP)) {
        tally_add(&w->tally.discarded, 1);
        return;
    }
    struct fiber *fiber = w->fiber;
    struct job job;
    const void *done = task->call.done;
    job_begin(w, &job, &task->call, task->name, place);
    CALL_AS(&job, task->call.fn(task->call.arg));
    job_end(fiber, &job, done);
}

/* The newest task, if it counts on `done` and nothing else needs the worker. */
static ALWAYS_INLINE const struct task *take_back(struct worker *w, const weft_counter *done)
{
    const struct task *task = deque_pop(w, done);
    if (likely(task) || !deque_is_empty(w) ||
        (load_relaxed(&w->front.bell) | (w->front.duties & ~(unsigned)DUTY_SHARING)))
        return task;
    return ring_take_newest(&w->ends[w->level], done);
}

/* ---- Ranges. Their counter counts batches. ---- */

/* The rest of the loop lies in the deque as one task while a batch runs, and is split only if it
 * is published. The batches are reported as one, which delays nobody: the loop's only waiter needs
 * the one that is running. */
static NOINLINE int64_t run_range(struct worker *w, const struct task *task)
{
    struct fiber *fiber = w->fiber;
    const weft_call_ call = task->call;
    weft_range_fn *fn = (weft_range_fn *)(void (*)(void))call.fn;
    const char *name = task->name;
    const size_t batch = task_batch(task);
    int64_t finished = 0;
    do {
        size_t begin = task->begin, end = task->end;
        if (unlikely(task->halvings > 1)) {
            end = wf_deal_parts(w, task);
            task = NULL;
        }
        if (end - begin > batch) {
            struct slot *top = deque_top(w);
            if (&top->task != task) {
                top->task.call = call;
                top->task.name = name;
                top->task.end = end;
                task_set_batch(&top->task, batch);
                top->task.flags = TASK_RANGE;
                top->task.halvings = 0;
            }
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a deque always has a top */
            top->task.begin = end = begin + batch;
            deque_push(w, top);
        }
        struct job job;
        job_begin(w, &job, &call, name, PLACE_ANY);
        CALL_AS(&job, fn(begin, end, call.arg));
        w = job_end(fiber, &job, call.done);
        finished++;
    } while ((task = take_back(w, call.done)));
    return finished;
}

/* Returns what is then left on the task's counter. */
static ALWAYS_INLINE int64_t run_and_count(struct worker *w, const struct task *task)
{
    struct fiber *fiber = w->fiber;
    weft_counter *done = task->call.done;
    if (unlikely(task->flags & TASK_RANGE)) {
        int64_t finished = run_range(w, task);
        return counter_add(fiber->worker, done, -finished);
    }
    run_job(w, task);
    return done ? counter_end_job(fiber, done) : 0;
}

struct worker *wf_run(struct worker *w, const struct task *task)
{
    struct fiber *fiber = w->fiber;
    fiber->level = w->level;
    fiber->done = task->call.done;
    run_and_count(w, task);
    return fiber->worker;
}

/* ---- Tasks that a wait runs ---- */

/* Whether a job that starts below the caller would get its full stack. */
static ALWAYS_INLINE bool has_room(const struct worker *w)
{
    return weft_stack_now_() > w->front.stack_limit;
}

/* A boundary, if the wait has a task to run. The fiber may be on another worker afterwards. */
static NOINLINE const struct task *take_back_carefully(struct worker *w, const weft_counter *c)
{
    bool is_newest = deque_is_empty(w) ? ring_ends_with(&w->ends[w->level], c)
                                       : deque_top(w)[-1].task.call.done == c;
    if (!is_newest)
        return NULL;
    return take_newest(wf_give_way(w), c);
}

static ALWAYS_INLINE const struct task *next_in_place(struct worker *w, const weft_counter *c)
{
    const struct task *task = take_back(w, c);
    return likely(task) ? task : take_back_carefully(w, c);
}

/* A job that ran inside this one may have carried the fiber to another worker. */
static NOINLINE void return_to_place(struct worker *w)
{
    w->fiber->waiter = NULL;
    publish(w);
    wf_post_fiber(w->scheduler, w->fiber);
    wf_suspend(w);
}

static NOINLINE void park_until_joined(struct worker *w, weft_counter *c, int64_t at_most,
                                       const char *call)
{
    struct root *root = &w->scheduler->root;
    bool is_root = w->fiber == load_relaxed(&root->fiber);
    if (is_root)
        store_relaxed(&root->joins, c);
    wf_counter_park(w, c, at_most, call);
    if (is_root)
        store_relaxed(&root->joins, NULL);
}

/* Runs `task`, and then as many more as it can. */
static ALWAYS_INLINE void join_from(struct fiber *fiber, const struct task *task, weft_counter *c,
                                    int64_t at_most, const char *call)
{
    struct worker *w = fiber->worker;
    struct wf_carried carried;
    wf_carried_save(&w->carrier, &carried);
    bool reached;
    do
        reached = run_and_count(fiber->worker, task) <= at_most;
    while (!reached && (task = next_in_place(fiber->worker, c)));
    w = fiber->worker;
    wf_carried_restore(&w->carrier, &carried);

    if (unlikely(!reached))
        park_until_joined(w, c, at_most, call);
    else if (weft_is_wanted_(&w->front))
        wf_give_way(w);
    if (unlikely(!may_run_on(fiber->job, fiber->worker)))
        return_to_place(fiber->worker);
}

static ALWAYS_INLINE void join(struct worker *w, weft_counter *c, int64_t at_most, const char *call)
{
    struct fiber *fiber = w->fiber;
    const struct task *task = has_room(w) ? next_in_place(w, c) : NULL;
    if (likely(task))
        join_from(fiber, task, c, at_most, call);
    else
        park_until_joined(fiber->worker, c, at_most, call);
}

void weft_wait(weft_counter *c, int64_t at_most)
{
    struct worker *w = current_worker();
    if (counter_has_reached(c, at_most))
        pass_wait(w, WEFT_FOREVER);
    else if (likely(w && at_most <= 0))
        join(w, c, at_most, "weft_wait");
    else
        wf_counter_park(w, c, at_most, "weft_wait");
    note(EVENT_REACH, (uintptr_t)c, at_most);
}

void wf_join(struct worker *w, weft_counter *c, const char *call)
{
    if (counter_has_reached(c, 0))
        pass_wait(w, WEFT_FOREVER);
    else
        join(w, c, 0, call);
}

void wf_run_and_join(struct worker *w, enum level level, const struct task *first, const char *call)
{
    if (level == w->level && has_room(w) && !weft_is_wanted_(&w->front)) {
        join_from(w->fiber, first, first->call.done, 0, call);
    } else {
        wf_push(w, level, first);
        wf_join(w, first->call.done, call);
    }
}

/* ---- weft_join ---- */

void weft_join_slowly_(weft_counter *done)
{
    struct worker *w = worker_of_job("weft_join");
    publish(w); /* from here on, the fork is a job that counts on `done` */
    wf_join(w, done, "weft_join");
    note(EVENT_REACH, (uintptr_t)done, 0);
}

void(weft_join)(weft_fn *first, void *first_arg, weft_fn *second, void *second_arg)
{
    weft_join_(first, first_arg, second, second_arg);
}
