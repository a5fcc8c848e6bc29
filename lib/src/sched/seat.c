#include "sched/seat.h"

#include <string.h>

#include "os/fatal.h"
#include "sched/idle.h"
#include "sched/placement.h"
#include "sched/worker.h"

void wf_seat_init(struct weft_scheduler *s)
{
    pthread_mutex_init(&s->seat.mutex, NULL);
    pthread_cond_init(&s->seat.changed, NULL);
}

void wf_seat_close(struct weft_scheduler *s)
{
    struct seat *seat = &s->seat;
    pthread_mutex_lock(&seat->mutex);
    seat->closed = true;
    bool started = seat->started;
    pthread_cond_broadcast(&seat->changed);
    pthread_mutex_unlock(&seat->mutex);
    if (started)
        pthread_join(s->workers[0].thread, NULL);
}

void wf_seat_free(struct weft_scheduler *s)
{
    pthread_cond_destroy(&s->seat.changed);
    pthread_mutex_destroy(&s->seat.mutex);
}

/* `*holder` is the seat's flag for the calling thread. */
static void leave(struct weft_scheduler *s, bool *holder)
{
    struct seat *seat = &s->seat;
    s->workers[0].is_main = false;
    wf_idle_vacate(&s->workers[0]);
    pthread_mutex_lock(&seat->mutex);
    store_relaxed(&s->workers[0].dismissed, false);
    if (attention_of(s) & ATTEND_DISMISSAL)
        fetch_and(&s->attention, ~(unsigned)ATTEND_DISMISSAL);
    *holder = false;
    if (seat->caller || seat->summoned)
        pthread_cond_broadcast(&seat->changed);
    pthread_mutex_unlock(&seat->mutex);
}

void wf_seat_leave(struct weft_scheduler *s)
{
    leave(s, &s->seat.caller);
}

bool wf_seat_take(struct weft_scheduler *s)
{
    struct seat *seat = &s->seat;
    struct worker *w = &s->workers[0];
    pthread_mutex_lock(&seat->mutex);
    bool taken = seat->caller;
    seat->caller = true;
    if (!taken && seat->stand_in) {
        store_relaxed(&w->dismissed, true);
        fetch_or(&s->attention, ATTEND_DISMISSAL);
        wf_idle_wake(w, false);
        while (seat->stand_in)
            pthread_cond_wait(&seat->changed, &seat->mutex);
    }
    if (!taken)
        seat->summoned = false;
    pthread_mutex_unlock(&seat->mutex);
    if (taken)
        return false;
    wf_idle_occupy(w);
    w->is_main = true;
    return true;
}

/* Returns false when the scheduler ends. */
static bool await_summons(struct seat *seat)
{
    pthread_mutex_lock(&seat->mutex);
    while (!seat->closed && (!seat->summoned || seat->caller))
        pthread_cond_wait(&seat->changed, &seat->mutex);
    bool seated = !seat->closed;
    seat->summoned = false;
    seat->stand_in = seated;
    pthread_mutex_unlock(&seat->mutex);
    return seated;
}

static void *stand_in(void *scheduler)
{
    struct weft_scheduler *s = scheduler;
    wf_placement_inherit(s);
    (void)wf_placement_bind(s, pthread_self(), 0); /* weft_create has tried this */
    while (await_summons(&s->seat)) {
        wf_idle_occupy(&s->workers[0]);
        wf_worker_serve(&s->workers[0], NULL);
        leave(s, &s->seat.stand_in);
    }
    return NULL;
}

void wf_seat_summon(struct weft_scheduler *s)
{
    struct seat *seat = &s->seat;
    int saved_errno = errno;
    pthread_mutex_lock(&seat->mutex);
    seat->summoned = true;
    if (!seat->started && !seat->closed) {
        int error = pthread_create(&s->workers[0].thread, NULL, stand_in, s);
        if (error)
            wf_fatal("cannot start the thread that runs jobs while nobody is inside weft_run: %s",
                     strerror(error));
        seat->started = true;
    }
    pthread_cond_broadcast(&seat->changed);
    pthread_mutex_unlock(&seat->mutex);
    errno = saved_errno;
}
