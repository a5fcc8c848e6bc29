/* A worker's tasks. New ones of its level go into its deque, which is private. Publishing moves
 * them to its ring of that level, where thieves can take them. */
#ifndef WEFT_TASKS_H
#define WEFT_TASKS_H

#include "sched/share.h"

static inline struct slot *deque_top(const struct worker *w)
{
    return (struct slot *)(void *)load_relaxed(&w->front.top);
}

static inline bool deque_is_empty(const struct worker *w)
{
    return deque_top(w) == &w->deque[1];
}

/* `top` is the deque's, and has been filled in. */
static ALWAYS_INLINE void deque_push(struct worker *w, struct slot *top)
{
    weft_push_(&w->front, (char *)top);
}

/* See weft_pop_. The task stays valid until the next push. */
static ALWAYS_INLINE const struct task *deque_pop(struct worker *w, const void *done)
{
    return (const struct task *)weft_pop_(&w->front, done);
}

void wf_tasks_init(struct worker *w);
void wf_tasks_free(struct worker *w);

/* Empties the deque. A fiber does so before it leaves its worker. */
void wf_publish(struct worker *w);

static ALWAYS_INLINE void publish(struct worker *w)
{
    if (!deque_is_empty(w))
        wf_publish(w);
}

/* Publishes the upper halves of a range that is to be halved at once, so that each worker finds a
 * part without asking. Returns where the caller's own part ends. */
size_t wf_deal_parts(struct worker *w, const struct task *range);

/* Adds a task of any level. */
void wf_push(struct worker *w, enum level level, const struct task *task);
/* Adds jobs of the worker's level to its backlog. */
void wf_push_to_backlog(struct worker *w, const weft_job *jobs, size_t count, weft_counter *done);

/* Takes up to `most` tasks from `queue`, as wf_queue_take does. The first lands in `taken`, and
 * the rest are pushed so that they come next. */
bool wf_take_batch(struct worker *w, enum level level, struct queue *queue, enum queue_end end,
                   const void *done, size_t most);

/* For share.c. The owner has shut forcers out; a forcer has the latch. */
void wf_move_deque_to_ring(struct worker *w);
void wf_rob_deque(struct worker *victim);

#endif
