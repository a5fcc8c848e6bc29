/* What the queues hold: a job that has not started, or the rest of a loop. */
#ifndef WEFT_TASK_H
#define WEFT_TASK_H

#include "sched/sched.h"

/* Beside those of weft_job. */
enum {
    TASK_RANGE = 0x40,    /* the function is a weft_range_fn */
    TASK_DEFERRED = 0x80, /* from weft_kick_after */
};

struct task {
    weft_call_ call;
    const char *name;
    size_t begin, end; /* of a range, like the next two; see task_batch */
    uint32_t batch;
    uint8_t batch_shift;
    uint8_t halvings; /* 1 more than how often it is to be halved at once; 0 if it is no part */
    uint8_t flags;
    uint8_t epoch; /* its worker's, when it was published */
};

/* Of a ring or a deque. */
struct slot {
    struct task task;
    uint64_t ticket; /* see ring.h */
} __attribute__((aligned(WEFT_SLOT_SIZE_)));

_Static_assert(sizeof(struct slot) == WEFT_SLOT_SIZE_, "a steal moves one line");

static inline void task_set_job(struct task *task, const weft_job *job, weft_counter *done)
{
    task->call.done = done;
    task->call.fn = job->fn;
    task->call.arg = job->arg;
    task->name = job->name;
    task->flags = (uint8_t)job->flags;
}

static inline size_t task_batch(const struct task *task)
{
    return (size_t)task->batch << task->batch_shift;
}

/* Rounds a huge batch down a little. */
static inline void task_set_batch(struct task *task, size_t batch)
{
    for (task->batch_shift = 0; (uint64_t)batch >> 32; batch /= 2)
        task->batch_shift++;
    task->batch = (uint32_t)batch;
}

/* What a worker is to run next: a task, a fiber, or neither. */
struct choice {
    const struct task *task;
    struct fiber *fiber;
};

#define NO_CHOICE ((struct choice){NULL, NULL})

static inline bool is_chosen(struct choice choice)
{
    return choice.task || choice.fiber;
}

#endif
