#include "sched/seat.h"

#include "sched/tuning.h"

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

/* The seat has become empty. Returns whether the stand-in has a new time to wake at. */
static bool plan_trim(struct seat *seat)
{
    if (seat->trim_at != INT64_MAX)
        return false;
    int64_t due = seat->calls->trim_due(seat->scheduler);
    seat->trim_at = due > seat->trim_not_before ? due : seat->trim_not_before;
    return seat->trim_at != INT64_MAX;
}

void wf_seat_leave(struct seat *seat)
{
    wf_lock(&seat->lock);
    seat->calls->forget_dismissal(seat->scheduler);
    seat->caller = false;
    if (plan_trim(seat) || seat->summoned)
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

void wf_seat_delegate(struct seat *seat, void (*fn)(void *), void *arg)
{
    wf_lock(&seat->lock);
    bool is_stand_in = seat->stand_in;
    if (!is_stand_in) {
        seat->errand = fn;
        seat->errand_arg = arg;
        wf_condition_signal(&seat->for_stand_in);
        while (seat->errand)
            wf_condition_wait(&seat->for_caller, &seat->lock, INT64_MAX);
    }
    wf_unlock(&seat->lock);
    if (is_stand_in)
        fn(arg);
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
    plan_trim(seat);
    wf_condition_signal(&seat->for_caller);
}

static void run_errand(struct seat *seat)
{
    seat->errand(seat->errand_arg);
    seat->errand = NULL;
    wf_condition_signal(&seat->for_caller);
}

static void rest(struct seat *seat)
{
    int64_t now = wf_now();
    if (now >= seat->trim_at && !seat->caller) {
        seat->trim_at = seat->calls->trim(seat->scheduler);
    } else if (now >= seat->trim_at) {
        /* Or runs in quick succession would each wake this thread in vain. */
        seat->trim_not_before = now + TRIM_RETRY_NS;
        seat->trim_at = INT64_MAX;
    }
    wf_condition_wait(&seat->for_stand_in, &seat->lock, seat->trim_at);
}

static void stand_in(void *arg)
{
    struct seat *seat = arg;
    wf_lock(&seat->lock);
    while (!seat->closed) {
        if (seat->errand)
            run_errand(seat);
        else if (seat->summoned && !seat->caller)
            serve(seat);
        else
            rest(seat);
    }
    wf_unlock(&seat->lock);
}

int wf_seat_open(struct seat *seat, const struct placement *placement,
                 const struct seat_calls *calls, void *scheduler)
{
    seat->trim_at = INT64_MAX;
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
