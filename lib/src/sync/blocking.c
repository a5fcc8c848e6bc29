#include "sync/blocking.h"

#include <stdlib.h>

#include "os/fatal.h"
#include "sched/sched.h"

/* On the calling job's stack. */
struct blocking_call {
    struct blocking_call *next;
    weft_fn *fn;
    void *arg;
    int error_number;
    struct wf_modes modes;
    weft_counter pending;
};

/* How long a helper waits for another call before it ends. */
#define LINGER_NS INT64_C(2000000000)

/* Its stack, and the heap that malloc may set aside for a thread on a 64-bit system. */
#define HELPER_ADDRESS_SPACE (THREAD_STACK_SIZE + (sizeof(void *) == 8 ? (size_t)64 << 20 : 0))

/* On the helper's own stack, while it waits. */
struct helper {
    struct helper *next, **link; /* `link` is NULL once it has been called */
    struct condition called;
};

static void unlist(struct helper *helper)
{
    *helper->link = helper->next;
    if (helper->next)
        helper->next->link = helper->link;
    helper->link = NULL;
}

static void call_idle_helper(struct helpers *helpers)
{
    struct helper *helper = helpers->idle;
    unlist(helper);
    wf_condition_signal(&helper->called);
}

void wf_helpers_free(struct helpers *helpers)
{
    wf_lock(&helpers->lock);
    helpers->closed = true;
    while (helpers->idle)
        call_idle_helper(helpers);
    while (helpers->count > 0)
        wf_condition_wait(&helpers->all_ended, &helpers->lock, WEFT_FOREVER);
    wf_unlock(&helpers->lock);
    if (helpers->ended)
        wf_thread_join(helpers->ended);
}

/* ---- On a helper, which holds the lock unless it waits or works ---- */

static void enlist(struct helpers *helpers, struct helper *self)
{
    *self = (struct helper){.next = helpers->idle, .link = &helpers->idle};
    if (self->next)
        self->next->link = &self->next;
    helpers->idle = self;
}

static void run_first(struct helpers *helpers, struct helper *self)
{
    struct blocking_call *call = helpers->first;
    helpers->first = call->next;
    wf_unlock(&helpers->lock);
    wf_modes_set(&call->modes);
    errno = call->error_number;
    call->fn(call->arg);
    call->error_number = errno;

    /* Before the job goes on, so that its next call finds this helper idle. */
    wf_lock(&helpers->lock);
    if (!helpers->first)
        enlist(helpers, self);
    wf_unlock(&helpers->lock);
    weft_counter_add(&call->pending, -1);
    wf_lock(&helpers->lock);
}

/* Returns false if nobody called. */
static bool linger(struct helpers *helpers, struct helper *self)
{
    for (int64_t deadline = wf_now() + LINGER_NS; self->link && wf_now() < deadline;)
        wf_condition_wait(&self->called, &helpers->lock, deadline);
    bool called = !self->link;
    if (!called)
        unlist(self);
    return called;
}

static void serve(struct helpers *helpers)
{
    struct helper self = {0};
    while (linger(helpers, &self) && !helpers->closed) {
        if (helpers->first)
            run_first(helpers, &self);
        else
            enlist(helpers, &self);
    }
}

struct start {
    struct weft_scheduler *scheduler;
    struct wf_thread *thread;
};

static void help(void *arg)
{
    struct start *start = arg;
    struct helpers *helpers = parts_of(start->scheduler)->helpers;
    wf_inherit(start->scheduler);
    wf_lock(&helpers->lock);
    serve(helpers);

    struct wf_thread *earlier = helpers->ended;
    helpers->ended = start->thread;
    if (--helpers->count == 0)
        wf_condition_signal(&helpers->all_ended);
    wf_unlock(&helpers->lock);
    free(start);
    if (earlier)
        wf_thread_join(earlier);
}

/* ---- On a worker ---- */

static void start_helper(void *scheduler)
{
    struct weft_scheduler *s = scheduler;
    struct start *start = malloc(sizeof *start);
    if (!start)
        return;
    start->scheduler = s;
    if (wf_thread_start(&start->thread, "weft-helper", help, start) == 0)
        parts_of(s)->helpers->count++;
    else
        free(start);
}

/* Under a limit, the program needs threads too, and each job that waits for a helper a stack. */
static int most_helpers(void)
{
    size_t by_threads = wf_threads_left() / 2;
    size_t by_space = wf_address_space_left() / 4 / HELPER_ADDRESS_SPACE;
    size_t most = by_threads < by_space ? by_threads : by_space;
    return most < WEFT_MAX_BLOCKING_THREADS ? (int)most : WEFT_MAX_BLOCKING_THREADS;
}

static bool may_start_helper(struct helpers *helpers)
{
    if (helpers->count == 1)
        helpers->most = most_helpers();
    return helpers->count == 0 || helpers->count < helpers->most;
}

/* Returns false if there is no helper to take the call. */
static bool hand_over(struct worker *w, struct blocking_call *call)
{
    struct weft_scheduler *s = scheduler_of(w);
    struct helpers *helpers = parts_of(s)->helpers;
    wf_lock(&helpers->lock);
    if (helpers->idle)
        call_idle_helper(helpers);
    else if (may_start_helper(helpers))
        wf_on_own_thread(w, start_helper, s);
    bool served = helpers->count > 0;
    if (served) {
        *(helpers->first ? &helpers->last->next : &helpers->first) = call;
        helpers->last = call;
    }
    wf_unlock(&helpers->lock);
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
        .pending = {.changes_ = 1},
    };
    wf_modes_get(&call.modes);
    bool served = hand_over(w, &call);
    if (served)
        wf_counter_wait(&call.pending, 0, WEFT_FOREVER, "weft_blocking");
    errno = call.error_number;
    return served ? 0 : -EAGAIN;
}
