/* An unbounded queue of tasks behind a latch, for what does not go through a
 * ring: its backlog, submitted jobs, and mail for one worker.
 * A zeroed queue is empty. */
#ifndef WEFT_QUEUE_H
#define WEFT_QUEUE_H

#include "base/latch.h"
#include "sched/task.h"

struct queue {
    uint64_t latch;
    size_t length; /* may be read without the latch */
    struct queue_block *first, *last, *spare;
    unsigned taken, filled; /* tasks of the first and of the last block */
    unsigned spare_count;
};

static inline bool queue_is_empty(const struct queue *queue)
{
    return load_relaxed(&queue->length) == 0;
}

/* With the latch closed: adds a task, to be filled in before the latch opens.
 * NULL: out of memory. */
struct task *wf_queue_append(struct queue *queue);

enum queue_end { QUEUE_OLDEST, QUEUE_NEWEST };

/* Takes up to `most` tasks, and no more than half of them, rounded up. */
size_t wf_queue_take(struct queue *queue, enum queue_end end, struct task *out, size_t most);

void wf_queue_free(struct queue *queue);

#endif
