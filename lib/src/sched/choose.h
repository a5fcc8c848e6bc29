/* What a worker runs next, of what it can reach without searching. README.md has the order. */
#ifndef WEFT_CHOOSE_H
#define WEFT_CHOOSE_H

#include "sched/inbox.h"
#include "sched/ready.h"
#include "sched/tasks.h"

/* Turns what the bell says into duties. It never suspends. */
void wf_answer_bell(struct worker *w);

void wf_change_level(struct worker *w, enum level level);

/* Comes before the worker runs anything of that level. */
static inline void set_level(struct worker *w, enum level level)
{
    if (unlikely(level != w->level))
        wf_change_level(w, level);
}

/* Something of level `lowest` or above. A task lands in `taken`. */
struct choice wf_choose_carefully(struct worker *w, enum level lowest);
/* At a boundary of the running job: something that is to go before the rest of that job. */
struct choice wf_choose_interruption(struct worker *w);

/* Whether the short way of choosing will do. Each call that says so is one choice. */
static ALWAYS_INLINE bool choice_is_routine(struct worker *w)
{
    return likely(!(load_relaxed(&w->front.bell) | (w->front.duties & DUTY_LOOK) |
                    (unsigned)(w->level != LEVEL_NORMAL))) &&
           likely(--w->fairness.choices_to_turn > 0);
}

/* The newest task of the worker's level that counts on `done`. NULL matches any. */
static ALWAYS_INLINE const struct task *take_newest(struct worker *w, const void *done)
{
    if (!deque_is_empty(w)) {
        /* A fork is for its own join, or else for publishing. */
        const void *newest = deque_top(w)[-1].task.call.done;
        const struct task *task = (uintptr_t)newest & 1 ? NULL : deque_pop(w, done ? done : newest);
        if (likely(task))
            return task;
        wf_publish(w);
    }
    return ring_take_newest(&w->ends[w->level], done);
}

static ALWAYS_INLINE struct fiber *take_woken_routinely(struct worker *w)
{
    if (!has_duty(w, DUTY_WOKEN | DUTY_POLLING))
        return NULL;
    bool latched = own_state_enter(w);
    struct fiber *fiber = woken_take(w);
    own_state_leave(w, latched);
    return fiber;
}

/* A task stays valid until the worker's next push. */
static ALWAYS_INLINE struct choice choose(struct worker *w)
{
    struct choice next = NO_CHOICE;
    if (choice_is_routine(w) && !(next.fiber = take_woken_routinely(w)) &&
        list_is_empty(&w->ready.lists[LEVEL_NORMAL][LIST_PAUSED]))
        next.task = take_newest(w, NULL);
    return likely(is_chosen(next)) ? next : wf_choose_carefully(w, LEVEL_LOW);
}

/* For a searcher. Once a choice has found nothing, work turns up in few places without a bell. */
static ALWAYS_INLINE struct choice choose_again(struct worker *w)
{
    const struct inbox *inbox = &w->scheduler->for_any;
    return inbox_is_empty(inbox, LEVEL_NORMAL) && inbox_is_empty(inbox, LEVEL_HIGH) &&
                   inbox_is_empty(inbox, LEVEL_LOW) && choice_is_routine(w)
               ? (struct choice){.fiber = take_woken_routinely(w)}
               : wf_choose_carefully(w, LEVEL_LOW);
}

/* Whether a task or a paused fiber of the worker's level may be here. */
static inline bool has_own_work(const struct worker *w)
{
    return !deque_is_empty(w) || ring_may_hold_tasks(&w->ends[w->level]) ||
           queue_length(&w->tasks[w->level].backlog) ||
           !list_is_empty(&w->ready.lists[w->level][LIST_PAUSED]);
}

/* Runs the task for which fairness.newcomer_is_next is set, as wf_run does. */
struct worker *wf_run_newcomer(struct worker *w, const struct task *task);
void wf_newcomer_parks(struct worker *w);

/* The running job is about to wait, and has published its deque. */
static inline void note_parking(struct worker *w)
{
    if (unlikely(load_relaxed(&w->fairness.newcomer) == w->fiber))
        wf_newcomer_parks(w);
}

#endif
