/* Where the scheduler meets hooks, the trace, weft_dump and debuggers. */
#ifndef WEFT_OBSERVE_H
#define WEFT_OBSERVE_H

#include "sched/state.h"

enum event {
    EVENT_START,
    EVENT_END,
    EVENT_SUSPEND, /* fiber->waiter says for what, or is NULL */
    EVENT_RESUME,  /* likewise */
    /* These two come before the wake-up that they announce, and there may be no job. */
    EVENT_WAKE,   /* with the waiter */
    EVENT_SIGNAL, /* with a counter, under its latch, for the waiter in its seat */
};

/* For a waker that is no worker of `s`. */
void wf_observe_visit(struct weft_scheduler *s, enum event event, const void *object);
void wf_observe(struct worker *w, enum event event, const void *object);

static inline void observe(struct worker *w, enum event event, const void *object)
{
    if (unlikely(attention_of(w->scheduler) & ATTEND_OBSERVERS))
        wf_observe(w, event, object);
}

/* With the observers' latch, after hooks or a trace have come or gone. */
void wf_observers_changed(struct weft_scheduler *s);

/* In dump.c. An annotated worker calls it before it enters `fiber`. */
void wf_await_inspection(const struct fiber *fiber);

/* In debugger.c: the list of schedulers that the gdb script reads. */
void wf_debugger_add(struct weft_scheduler *s);
void wf_debugger_remove(struct weft_scheduler *s);
void wf_debugger_after_fork(void);

void wf_observers_free(struct weft_scheduler *s);

#endif
