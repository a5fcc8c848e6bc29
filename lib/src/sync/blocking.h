/* The threads that run the calls of weft_blocking. */
#ifndef WEFT_BLOCKING_H
#define WEFT_BLOCKING_H

#include "base/lock.h"

/* Zeroed is ready for use. */
struct helpers {
    struct lock lock; /* guards the rest */
    struct blocking_call *first, *last;
    struct helper *idle;     /* the latest first, so that the others can time out */
    struct wf_thread *ended; /* the last to end, which nobody has joined */
    struct condition all_ended;
    int count;
    int most; /* worked out whenever a second one is needed */
    bool closed;
};

/* No call is left. */
void wf_helpers_free(struct helpers *helpers);

#endif
