/* Making a task ready: onto the worker's own rings, into mail, or from outside. */
#ifndef WEFT_READY_H
#define WEFT_READY_H

#include "sched/idle.h"
#include "sched/state.h"

void wf_ready_notify_carefully(struct weft_scheduler *s, enum level level);

/* Follows each store that makes a task of `level` ready for any worker. */
static inline void ready_notify(struct weft_scheduler *s, enum level level)
{
    fence_light(); /* the pusher's fence */
    if (unlikely((attention_of(s) & (ATTEND_PRIORITIES | ATTEND_FENCES)) |
                 (unsigned)load_relaxed(&s->sleepers)))
        wf_ready_notify_carefully(s, level);
}

/* Must come before the first task that is not of normal priority. */
void wf_ready_use_priorities(struct weft_scheduler *s);

struct task *wf_ready_make_room(struct worker *w, enum level level, enum ring_kind kind);

/* Returns a task to fill in; ring_publish and ready_notify follow. */
static inline struct task *ready_reserve(struct worker *w, enum level level, enum ring_kind kind)
{
    struct task *task = ring_reserve(&w->ends[level][kind]);
    return likely(task) ? task : wf_ready_make_room(w, level, kind);
}

static inline void ready_push(struct worker *w, enum ring_kind kind, const struct task *task)
{
    *ready_reserve(w, task->level, kind) = *task;
    ring_publish(&w->ends[task->level][kind]);
    ready_notify(w->scheduler, task->level);
}

/* Queues `task` for the worker that `place` names, or with PLACE_ANY for all.
 * Raises `raise`, which may be NULL, unless it fails for lack of memory. */
bool wf_ready_post(struct weft_scheduler *s, int place, const struct task *task,
                   weft_counter *raise);

/* Sends a suspended job to where it may run. Needs no worker. */
void wf_ready_post_fiber(struct weft_scheduler *s, struct fiber *fiber);

static inline void set_resume_task(struct task *task, struct fiber *fiber, enum level level)
{
    task->kind = TASK_RESUME;
    task->level = (uint8_t)level;
    task->done = NULL;
    task->fiber = fiber;
}

/* Makes a suspended job ready on `w`, if it may run there. */
static inline void ready_resume(struct worker *w, struct fiber *fiber, enum ring_kind kind)
{
    if (unlikely(fiber->job->place != PLACE_ANY) &&
        (kind != RING_YIELDED || !may_run_on(fiber->job, w))) {
        wf_ready_post_fiber(w->scheduler, fiber);
        return;
    }
    enum level level = fiber->job->level;
    set_resume_task(ready_reserve(w, level, kind), fiber, level);
    ring_publish(&w->ends[level][kind]);
    ready_notify(w->scheduler, level);
}

/* Takes a batch from `queue`, returns its first task and keeps the rest among the jobs of `w`. */
const struct task *wf_ready_take_batch(struct worker *w, struct queue *queue, enum queue_end end);

static inline bool inbox_is_empty(const struct inbox *inbox, enum level level)
{
    return queue_is_empty(&inbox->woken[level]) && queue_is_empty(&inbox->jobs[level]);
}

bool wf_ready_has_mail(const struct worker *w);

/* Bracket a call by a thread that is no worker of `s`. Entering needs something
 * else to keep `s` alive, such as one of its jobs that still waits. */
void wf_visit_begin(struct weft_scheduler *s);
void wf_visit_end(struct weft_scheduler *s);

#endif
