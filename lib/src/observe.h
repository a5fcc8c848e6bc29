/* Tells hooks and the trace what jobs do. */
#ifndef WEFT_OBSERVE_H
#define WEFT_OBSERVE_H

#include "state.h"

enum event {
    EVENT_START,
    EVENT_END,
    EVENT_SUSPEND, /* with the awaited object, or NULL */
    EVENT_RESUME,  /* likewise */
    EVENT_SIGNAL,  /* a waiter on the object is about to be woken; there may be no job */
};

void wf_observe(struct worker *w, enum event event, const void *object);
void wf_observers_free(struct weft_scheduler *s);

static inline void observe(struct worker *w, enum event event, const void *object)
{
    if (unlikely(attention_of(w->scheduler) & ATTEND_OBSERVERS))
        wf_observe(w, event, object);
}

#endif
