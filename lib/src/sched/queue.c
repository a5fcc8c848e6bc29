#include "sched/queue.h"

#include <stdlib.h>

#ifndef QUEUE_BLOCK_TASKS
#define QUEUE_BLOCK_TASKS 256
#endif

enum { MOST_SPARE_BLOCKS = 256 };

struct queue_block {
    struct queue_block *next, *previous;
    struct task tasks[QUEUE_BLOCK_TASKS];
};

static bool grow(struct queue *queue)
{
    struct queue_block *block = queue->spare ? queue->spare : malloc(sizeof *block);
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

/* A load that repeats allocates only the first time, and a rare burst gives its memory back. */
static void keep_spare(struct queue *queue, struct queue_block *block)
{
    if (queue->spare_count == MOST_SPARE_BLOCKS) {
        free(block);
        return;
    }
    queue->spare_count++;
    block->next = queue->spare;
    queue->spare = block;
}

static const struct task *take_oldest(struct queue *queue)
{
    if (queue->taken == QUEUE_BLOCK_TASKS) {
        struct queue_block *emptied = queue->first;
        queue->first = emptied->next;
        queue->taken = 0;
        keep_spare(queue, emptied);
    }
    return &queue->first->tasks[queue->taken++];
}

static const struct task *take_newest(struct queue *queue)
{
    if (queue->filled == 0) {
        struct queue_block *emptied = queue->last;
        queue->last = emptied->previous;
        queue->last->next = NULL;
        queue->filled = QUEUE_BLOCK_TASKS;
        keep_spare(queue, emptied);
    }
    return &queue->last->tasks[--queue->filled];
}

size_t wf_queue_take(struct queue *queue, enum queue_end end, struct task *out, size_t most)
{
    latch_close(&queue->latch);
    size_t half = (queue->length + 1) / 2;
    size_t count = half < most ? half : most;
    for (size_t i = 0; i < count; i++)
        out[i] = *(end == QUEUE_OLDEST ? take_oldest(queue) : take_newest(queue));
    store_relaxed(&queue->length, queue->length - count);
    if (queue->length == 0 && queue->first == queue->last)
        queue->taken = queue->filled = 0;
    latch_open(&queue->latch);
    return count;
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
