/* The claims compare three kinds of task: threads, libweft's fibers, and the fibers of the
 * articles' design. Their probes are written once, over this interface. */
#ifndef BENCH_COSTS_TASKS_H
#define BENCH_COSTS_TASKS_H

#include "runner/probe.h"
#include "runtimes/threads/futex_gate.h"

#include "runtimes/shared_fibers/shared_fibers.h"

#include <weft.h>

/* One task waits for it and another opens it. Zeroed, it is shut. */
struct gate {
    OWN_LINE union {
        struct futex_gate futex;
        weft_counter weft;
        struct shared_counter shared;
    };
    int64_t passes;
    /* A message from the opener, for the rings. */
    bool last_token;
};

struct task_kind {
    void (*open)(struct gate *gate);
    void (*pass)(struct gate *gate);
    /* There is one lock. */
    void (*lock)(void);
    void (*unlock)(void);
    /* `join` waits for all tasks that were started, and for those that they start. */
    void (*start)(void (*fn)(void *), void *arg, bool urgent);
    void (*join)(void);
    size_t (*stack_reserve)(void);
    bool cooperative;
};

/* Set by the runtime, before the parties start. */
extern const struct task_kind *tasks;
extern const struct runtime threads_as_tasks, fibers_as_tasks, shared_fibers_as_tasks;

#endif
