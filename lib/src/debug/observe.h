/* Where the scheduler meets hooks, the trace, weft_dump and debuggers. */
#ifndef WEFT_OBSERVE_H
#define WEFT_OBSERVE_H

#include "base/lock.h"
#include "sched/sched.h"

/* Zeroed is ready for use. */
struct observers {
    /* Written under the lock, and read by workers without it. */
    const weft_hooks *hooks;
    bool tracing;
    struct lane *lanes; /* set once, before `tracing` first is */
    struct lock lock;
    struct trace *trace;
    struct observers *next_traced; /* see trace.c */

    /* See debugger.c. */
    struct observers *older, **link;
    const weft_scheduler *scheduler;
    const struct stacks *stacks;
};

/* `w` is NULL for a waker that is no worker of `s`. */
void wf_observe(weft_scheduler *s, struct worker *w, enum event event, const void *object);

/* With the observers' lock, after hooks or a trace have come or gone. */
void wf_observers_changed(struct weft_scheduler *s);

/* In dump.c. An annotated worker calls it before it enters `fiber`. */
void wf_await_inspection(const struct fiber *fiber);

/* In debugger.c: the list of schedulers that the gdb script reads. */
void wf_debugger_add(struct weft_scheduler *s);
void wf_debugger_remove(struct observers *observers);
void wf_debugger_after_fork(void);

void wf_observers_free(struct observers *observers);

#endif
