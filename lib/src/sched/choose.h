/* Which of its own tasks a worker runs next: by priority, then by source, and at
 * each tick by turns. The task stays valid until the worker queues or takes another. */
#ifndef WEFT_CHOOSE_H
#define WEFT_CHOOSE_H

#include "sched/ready.h"
#include "sched/watch.h"

/* In order of preference: finish what has begun, and go depth first. */
enum source {
    SOURCE_MAIN_WOKEN,
    SOURCE_MAIL,
    SOURCE_WOKEN,
    SOURCE_WATCH,
    SOURCE_WOKEN_OUTSIDE,
    SOURCE_MAIN_JOBS,
    SOURCE_JOBS,
    SOURCE_SUBMITTED,
    SOURCE_YIELDED,
    SOURCES
};

static inline const struct task *take_one(struct worker *w, struct queue *queue)
{
    return unlikely(!queue_is_empty(queue)) && wf_queue_take(queue, QUEUE_OLDEST, &w->taken, 1)
               ? &w->taken
               : NULL;
}

static inline const struct task *take_batch(struct worker *w, struct queue *queue,
                                            enum queue_end end)
{
    return unlikely(!queue_is_empty(queue)) ? wf_ready_take_batch(w, queue, end) : NULL;
}

static ALWAYS_INLINE const struct task *take_oldest(struct worker *w, enum level level,
                                                    enum ring_kind kind)
{
    const struct task *task = take_one(w, &w->shelves[level][kind].backlog);
    return task ? task : ring_take_oldest(&w->ends[level][kind], w->alone);
}

static ALWAYS_INLINE const struct task *take_from(struct worker *w, enum level level,
                                                  enum source source)
{
    const struct task *task = NULL;
    struct fiber *fiber = NULL;
    switch (source) {
    case SOURCE_MAIN_WOKEN:
        return w->is_main ? take_one(w, &w->scheduler->for_main.woken[level]) : NULL;
    case SOURCE_WOKEN_OUTSIDE:
        return take_one(w, &w->scheduler->for_any.woken[level]);
    case SOURCE_MAIN_JOBS:
        return w->is_main ? take_one(w, &w->scheduler->for_main.jobs[level]) : NULL;
    case SOURCE_MAIL:
        return take_one(w, &w->mail[level]);
    case SOURCE_WOKEN:
        return take_oldest(w, level, RING_WOKEN);
    case SOURCE_WATCH:
        if (level != LEVEL_NORMAL || !(fiber = watch_take(w)))
            return NULL;
        set_resume_task(&w->taken, fiber, level);
        return &w->taken;
    case SOURCE_JOBS:
        task = ring_take_newest(&w->ends[level][RING_JOBS], NULL, w->alone);
        return task ? task : take_batch(w, &w->shelves[level][RING_JOBS].backlog, QUEUE_NEWEST);
    case SOURCE_SUBMITTED:
        return take_batch(w, &w->scheduler->for_any.jobs[level], QUEUE_OLDEST);
    default:
        return take_oldest(w, level, RING_YIELDED);
    }
}

static ALWAYS_INLINE const struct task *take_preferred(struct worker *w, enum level level)
{
    const struct task *task = NULL;
#pragma GCC unroll 8
    for (int source = 0; source < SOURCES; source++)
        if ((task = take_from(w, level, source)))
            break;
    return task;
}

static inline bool is_routine(const struct worker *w)
{
    return likely(w->turns_to_tick > 0) && likely(!attention_of(w->scheduler));
}

const struct task *wf_choose_carefully(struct worker *w, enum level lowest);
/* wf_run, for the task chosen with fairness.trial_is_next. */
struct worker *wf_run_trial(struct worker *w, const struct task *task);
/* Whether this worker holds a task above `level`. */
bool wf_choose_is_outranked(struct worker *w, enum level level);
bool wf_choose_allows_inline(struct worker *w, enum level level);

/* A task of level `lowest` or above, or NULL. */
static ALWAYS_INLINE const struct task *choose(struct worker *w, enum level lowest)
{
    const struct task *task =
        is_routine(w) ? take_preferred(w, LEVEL_NORMAL) : wf_choose_carefully(w, lowest);
    w->turns_to_tick -= task != NULL;
    return task;
}

/* The newest job, if it counts on `done` and may go before all else that is ready. */
static ALWAYS_INLINE const struct task *choose_inline(struct worker *w, enum level level,
                                                      const weft_counter *done)
{
    if (!is_routine(w) && !wf_choose_allows_inline(w, level))
        return NULL;
    const struct task *task = ring_take_newest(&w->ends[level][RING_JOBS], done, w->alone);
    w->turns_to_tick -= task != NULL;
    return task;
}

#endif
