/* Which thread serves as worker 0: the caller of weft_run or weft_destroy, or else
 * a stand-in, which is started when a task first needs it. */
#ifndef WEFT_SEAT_H
#define WEFT_SEAT_H

#include "sched/state.h"

void wf_seat_init(struct weft_scheduler *s);
/* Ends the stand-in. The caller has the seat. */
void wf_seat_close(struct weft_scheduler *s);
void wf_seat_free(struct weft_scheduler *s);

/* Waits until the stand-in has left. Returns false if another caller has the seat. */
bool wf_seat_take(struct weft_scheduler *s);
void wf_seat_leave(struct weft_scheduler *s);

/* Worker 0 has been woken while it had no thread. */
void wf_seat_summon(struct weft_scheduler *s);

#endif
