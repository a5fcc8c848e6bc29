#include "sched/seat.h"

bool wf_seat_take(struct seat *seat)
{
    wf_lock(&seat->lock);
    bool taken = seat->caller;
    seat->caller = true;
    if (!taken && seat->stand_in) {
        seat->calls->dismiss(seat->scheduler);
        while (seat->stand_in)
            wf_condition_wait(&seat->for_caller, &seat->lock, INT64_MAX);
    }
    if (!taken)
        seat->summoned = false;
    wf_unlock(&seat->lock);
    return !taken;
}

void wf_seat_leave(struct seat *seat)
{
    wf_lock(&seat->lock);
    seat->calls->forget_dismissal(seat->scheduler);
    seat->caller = false;
    if (seat->summoned)
        wf_condition_signal(&seat->for_stand_in);
    wf_unlock(&seat->lock);
}

void wf_seat_summon(struct seat *seat)
{
    wf_lock(&seat->lock);
    seat->summoned = true;
    wf_condition_signal(&seat->for_stand_in);
    wf_unlock(&seat->lock);
}

/* ---- The stand-in. It holds the lock unless it waits or works. ---- */

static void serve(struct seat *seat)
{
    seat->summoned = false;
    seat->stand_in = true;
    wf_unlock(&seat->lock);
    seat->calls->serve(seat->scheduler);
    wf_lock(&seat->lock);
    seat->calls->forget_dismissal(seat->scheduler);
    seat->stand_in = false;
    wf_condition_signal(&seat->for_caller);
}

static void stand_in(void *arg)
{
    struct seat *seat = arg;
    wf_lock(&seat->lock);
    while (!seat->closed) {
        if (seat->summoned && !seat->caller)
            serve(seat);
        else
            wf_condition_wait(&seat->for_stand_in, &seat->lock, INT64_MAX);
    }
    wf_unlock(&seat->lock);
}

int wf_seat_open(struct seat *seat, const struct placement *placement,
                 const struct seat_calls *calls, void *scheduler)
{
    seat->calls = calls;
    seat->scheduler = scheduler;
    return wf_placement_start(placement, 0, &seat->thread, stand_in, seat);
}

void wf_seat_close(struct seat *seat)
{
    wf_lock(&seat->lock);
    seat->closed = true;
    wf_condition_signal(&seat->for_stand_in);
    wf_unlock(&seat->lock);
    if (seat->thread)
        wf_thread_join(seat->thread);
}
