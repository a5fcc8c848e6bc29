/* An unbounded queue of tasks behind a latch: a ring's backlog, or the jobs of an inbox.
 * A zeroed queue is empty. */
#ifndef WEFT_QUEUE_H
#define WEFT_QUEUE_H

#include "sched/task.h"

struct queue {
    uint64_t latch;
    size_t length; /* may be read without the latch */
    struct queue_block *first, *last, *spare;
    unsigned taken, filled; /* tasks of the first and of the last block */
    unsigned spare_count;
};

static inline size_t queue_length(const struct queue *queue)
{
    return load_relaxed(&queue->length);
}

/* With the latch: adds a task, to be filled in before the latch opens. Now and then that
 * allocates a block. NULL: out of memory. */
struct task *wf_queue_append(struct queue *queue);
/* Likewise, for callers that cannot fail. */
struct task *wf_queue_append_or_abort(struct queue *queue);

enum queue_end { QUEUE_OLDEST, QUEUE_NEWEST };

/* Takes up to `most` tasks from one end, while they count on `done`. NULL matches any. */
size_t wf_queue_take(struct queue *queue, enum queue_end end, const void *done, struct task *out,
                     size_t most);
/* Copies the oldest task, if there is one. */
bool wf_queue_peek(struct queue *queue, struct task *out);

void wf_queue_free(struct queue *queue);

#endif
