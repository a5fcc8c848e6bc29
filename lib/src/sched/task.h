/* What the queues hold. */
#ifndef WEFT_TASK_H
#define WEFT_TASK_H

#include "sched/sched.h"

enum task_kind {
    TASK_JOB,    /* a job that has not started */
    TASK_RANGE,  /* part of a weft_for, to be split further by whoever takes it */
    TASK_RESUME, /* a fiber whose wait is over */
};

struct job_task {
    weft_fn *fn;
    void *arg;
    const char *name;
};

struct range_task {
    weft_range_fn *fn;
    void *arg;
    size_t begin, end, batch;
};

struct task {
    uint8_t kind;
    uint8_t level;
    uint8_t flags; /* of weft_job */
    uint8_t epoch; /* its worker's, when it was kicked */
    weft_counter *done;
    union {
        struct job_task job;
        struct range_task range;
        struct fiber *fiber;
    };
};

#endif
