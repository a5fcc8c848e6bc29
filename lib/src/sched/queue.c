#include "sched/queue.h"

#include <stdlib.h>

#include "os/fatal.h"

struct queue_block {
    struct queue_block *next, *previous;
    struct task tasks[QUEUE_BLOCK_TASKS];
};

static bool grow(struct queue *queue)
{
    int error = errno; /* a wait keeps it, and malloc may not */
    struct queue_block *block = queue->spare ? queue->spare : malloc(sizeof *block);
    errno = error;
    if (!block)
        return false;
    if (queue->spare) {
        queue->spare = block->next;
        queue->spare_count--;
    }
    block->next = NULL;
    block->previous = queue->last;
    *(queue->last ? &queue->last->next : &queue->first) = block;
    queue->last = block;
    queue->filled = 0;
    return true;
}

struct task *wf_queue_append(struct queue *queue)
{
    if ((!queue->last || queue->filled == QUEUE_BLOCK_TASKS) && !grow(queue))
        return NULL;
    store_relaxed(&queue->length, queue->length + 1);
    return &queue->last->tasks[queue->filled++];
}

struct task *wf_queue_append_or_abort(struct queue *queue)
{
    struct task *task = wf_queue_append(queue);
    if (!task)
        wf_fatal("out of memory for the queue of jobs, in weft_kick or a call like it");
    return task;
}

/* A load that repeats allocates only the first time, and a rare burst gives its memory back. */
static void keep_spare(struct queue *queue, struct queue_block *block)
{
    if (queue->spare_count == QUEUE_SPARE_BLOCKS) {
        free(block);
        return;
    }
    queue->spare_count++;
    block->next = queue->spare;
    queue->spare = block;
}

/* The queue is not empty. */
static const struct task *at_end(struct queue *queue, enum queue_end end)
{
    if (end == QUEUE_OLDEST && queue->taken == QUEUE_BLOCK_TASKS) {
        struct queue_block *emptied = queue->first;
        queue->first = emptied->next;
        queue->taken = 0;
        keep_spare(queue, emptied);
    } else if (end == QUEUE_NEWEST && queue->filled == 0) {
        struct queue_block *emptied = queue->last;
        queue->last = emptied->previous;
        queue->last->next = NULL;
        queue->filled = QUEUE_BLOCK_TASKS;
        keep_spare(queue, emptied);
    }
    return end == QUEUE_OLDEST ? &queue->first->tasks[queue->taken]
                               : &queue->last->tasks[queue->filled - 1];
}

size_t wf_queue_take(struct queue *queue, enum queue_end end, const void *done, struct task *out,
                     size_t most)
{
    latch_close(&queue->latch);
    size_t count = 0;
    for (; count < most && count < queue->length; count++) {
        const struct task *task = at_end(queue, end);
        if (done && task->call.done != done)
            break;
        out[count] = *task;
        queue->taken += end == QUEUE_OLDEST;
        queue->filled -= end == QUEUE_NEWEST;
    }
    store_relaxed(&queue->length, queue->length - count);
    if (queue->length == 0 && queue->first == queue->last)
        queue->taken = queue->filled = 0;
    latch_open(&queue->latch);
    return count;
}

bool wf_queue_peek(struct queue *queue, struct task *out)
{
    latch_close(&queue->latch);
    bool found = queue->length > 0;
    if (found)
        *out = *at_end(queue, QUEUE_OLDEST);
    latch_open(&queue->latch);
    return found;
}

static void free_blocks(struct queue_block *block)
{
    while (block) {
        struct queue_block *next = block->next;
        free(block);
        block = next;
    }
}

void wf_queue_free(struct queue *queue)
{
    free_blocks(queue->first);
    free_blocks(queue->spare);
}
