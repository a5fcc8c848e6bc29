/* Which thread serves as worker 0: the caller of weft_run or weft_destroy, or else a stand-in.
 *
 * The stand-in starts with the scheduler. Started later, it could be refused, and would have
 * the priority of whichever thread first needed it. It also trims worker 0's reserves while
 * the seat is empty. */
#ifndef WEFT_SEAT_H
#define WEFT_SEAT_H

#include "base/lock.h"
#include "sched/placement.h"

/* What the seat needs of its scheduler, which each call is given. */
struct seat_calls {
    /* On the stand-in: works as worker 0 until it is dismissed, and leaves it vacant. */
    void (*serve)(void *scheduler);
    /* Under the seat's lock: makes `serve` return, and undoes that once the seat is free. */
    void (*dismiss)(void *scheduler);
    void (*forget_dismissal)(void *scheduler);
    /* For worker 0, while the seat is empty; see struct services. */
    int64_t (*trim)(void *scheduler);
    int64_t (*trim_due)(void *scheduler);
};

struct seat {
    const struct seat_calls *calls;
    void *scheduler;
    struct wf_thread *thread;
    struct lock lock; /* guards the rest */
    struct condition for_caller, for_stand_in;
    bool caller, stand_in; /* has the seat, or in the caller's case waits for it */
    bool summoned, closed;
    int64_t trim_at, trim_not_before;
    void (*errand)(void *);
    void *errand_arg;
};

/* Starts the stand-in. `seat` is zeroed, and may be closed without this or after a failure. */
int wf_seat_open(struct seat *seat, const struct placement *placement,
                 const struct seat_calls *calls, void *scheduler);
/* Ends the stand-in, which is not serving. */
void wf_seat_close(struct seat *seat);

/* Waits until the stand-in has left. Returns false if another caller has the seat. */
bool wf_seat_take(struct seat *seat);
/* The caller has left worker 0 vacant. */
void wf_seat_leave(struct seat *seat);

/* Worker 0 has been woken while it was vacant. */
void wf_seat_summon(struct seat *seat);

/* From worker 0: has the stand-in's thread call `fn`, and waits for that. A thread that `fn`
 * starts then inherits nothing from the caller of weft_run. */
void wf_seat_delegate(struct seat *seat, void (*fn)(void *), void *arg);

#endif
