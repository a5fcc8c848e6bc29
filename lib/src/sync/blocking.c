#include "sync/blocking.h"

#include "os/fatal.h"
#include "sched/placement.h"
#include "sync/counter.h"

/* On the calling job's stack. */
struct blocking_call {
    struct blocking_call *next;
    weft_fn *fn;
    void *arg;
    int error_number;
    struct wf_modes modes;
    weft_counter pending;
};

void wf_helpers_init(struct helpers *helpers)
{
    pthread_mutex_init(&helpers->mutex, NULL);
    pthread_cond_init(&helpers->changed, NULL);
}

void wf_helpers_free(struct helpers *helpers)
{
    pthread_mutex_lock(&helpers->mutex);
    helpers->closed = true;
    pthread_cond_broadcast(&helpers->changed);
    pthread_mutex_unlock(&helpers->mutex);
    for (int i = 0; i < helpers->count; i++)
        pthread_join(helpers->threads[i], NULL);
    pthread_cond_destroy(&helpers->changed);
    pthread_mutex_destroy(&helpers->mutex);
}

/* NULL when the scheduler ends. */
static struct blocking_call *await_call(struct helpers *helpers)
{
    pthread_mutex_lock(&helpers->mutex);
    while (!helpers->first && !helpers->closed)
        pthread_cond_wait(&helpers->changed, &helpers->mutex);
    struct blocking_call *call = helpers->first;
    if (call)
        helpers->first = call->next;
    pthread_mutex_unlock(&helpers->mutex);
    return call;
}

static void *help(void *scheduler)
{
    struct weft_scheduler *s = scheduler;
    wf_placement_inherit(s);
    for (struct blocking_call *call; (call = await_call(&s->helpers));) {
        wf_modes_set(&call->modes);
        errno = call->error_number;
        call->fn(call->arg);
        call->error_number = errno;
        /* First, so that the job's next call finds this helper free. */
        fetch_add(&s->helpers.unfinished, -1);
        counter_add(NULL, &call->pending, -1);
    }
    return NULL;
}

/* Returns false if there is no helper to take the call. */
static bool hand_over(struct weft_scheduler *s, struct blocking_call *call)
{
    struct helpers *helpers = &s->helpers;
    pthread_mutex_lock(&helpers->mutex);
    if (load_relaxed(&helpers->unfinished) >= helpers->count &&
        helpers->count < WEFT_MAX_BLOCKING_THREADS &&
        pthread_create(&helpers->threads[helpers->count], NULL, help, s) == 0)
        helpers->count++;
    bool served = helpers->count > 0;
    if (served) {
        fetch_add(&helpers->unfinished, 1);
        *(helpers->first ? &helpers->last->next : &helpers->first) = call;
        helpers->last = call;
    }
    pthread_mutex_unlock(&helpers->mutex);
    pthread_cond_signal(&helpers->changed);
    return served;
}

int weft_blocking(weft_fn *fn, void *arg)
{
    if (!fn)
        wf_fatal("weft_blocking: no function");
    struct worker *w = current_worker();
    if (!w) {
        fn(arg);
        return 0;
    }
    struct blocking_call call = {
        .fn = fn,
        .arg = arg,
        .error_number = errno,
        .modes = wf_modes_get(),
        .pending = {.changes_ = 1},
    };
    bool served = hand_over(w->scheduler, &call);
    if (served)
        wf_counter_park(w, &call.pending, 0, "weft_blocking");
    errno = call.error_number;
    return served ? 0 : -EAGAIN;
}
