#include "runtimes/task_kinds.h"

#include "runner/placement.h"
#include "support/fail.h"

#include <pthread.h>
#include <stdlib.h>

const struct task_kind *tasks;

/* ---- Threads ---- */

struct started_thread {
    pthread_t thread;
    void (*fn)(void *);
    void *arg;
    struct started_thread *next;
};

static OWN_LINE pthread_mutex_t thread_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct started_thread *started_threads;

static void thread_open(struct gate *gate)
{
    futex_gate_open(&gate->futex);
}

static void thread_pass(struct gate *gate)
{
    futex_gate_pass(&gate->futex);
}

static void thread_lock(void)
{
    pthread_mutex_lock(&thread_mutex);
}

static void thread_unlock(void)
{
    pthread_mutex_unlock(&thread_mutex);
}

static void *thread_main(void *arg)
{
    struct started_thread *self = arg;
    self->fn(self->arg);
    return NULL;
}

/* Only one thread starts others, and none has a priority: raising one takes privileges. */
static void thread_start(void (*fn)(void *), void *arg, bool urgent)
{
    (void)urgent;
    struct started_thread *t = allocate(1, sizeof *t);
    *t = (struct started_thread){.fn = fn, .arg = arg, .next = started_threads};
    started_threads = t;
    t->thread = probe_thread(NULL, ANY_CORE, thread_main, t);
}

static void thread_join(void)
{
    while (started_threads) {
        struct started_thread *t = started_threads;
        started_threads = t->next;
        pthread_join(t->thread, NULL);
        free(t);
    }
}

static size_t thread_reserve(void)
{
    pthread_attr_t defaults;
    size_t size = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

static void enter_threads(struct probe *p)
{
    static const struct task_kind kind = {thread_open,  thread_pass, thread_lock,    thread_unlock,
                                          thread_start, thread_join, thread_reserve, false};
    tasks = &kind;
    probe_measure(p);
}

const struct runtime threads_as_tasks = {enter_threads, threads_together, threads_yield,
                                         kernel_switches};

/* ---- libweft ---- */

static OWN_LINE weft_mutex fiber_mutex;
static OWN_LINE weft_counter fibers_started;

static void fiber_open(struct gate *gate)
{
    weft_counter_add(&gate->weft, -1);
}

static void fiber_pass(struct gate *gate)
{
    weft_wait(&gate->weft, -++gate->passes);
}

static void fiber_lock(void)
{
    weft_mutex_lock(&fiber_mutex);
}

static void fiber_unlock(void)
{
    weft_mutex_unlock(&fiber_mutex);
}

static void fiber_start(void (*fn)(void *), void *arg, bool urgent)
{
    weft_priority priority = urgent ? WEFT_PRIORITY_HIGH : WEFT_PRIORITY_NORMAL;
    weft_kick(&(weft_job){.fn = fn, .arg = arg, .priority = priority}, &fibers_started);
}

static void fiber_join(void)
{
    weft_wait(&fibers_started, 0);
}

static size_t fiber_reserve(void)
{
    return TASK_STACK_BYTES;
}

static void enter_fibers(struct probe *p)
{
    static const struct task_kind kind = {fiber_open,  fiber_pass, fiber_lock,    fiber_unlock,
                                          fiber_start, fiber_join, fiber_reserve, true};
    tasks = &kind;
    jobs_enter(p);
}

const struct runtime fibers_as_tasks = {enter_fibers, jobs_together, weft_yield, jobs_suspensions};

/* ---- The articles' design ---- */

static OWN_LINE struct shared_mutex article_mutex;
static OWN_LINE struct shared_counter article_started;
static struct probe *current;

static void article_open(struct gate *gate)
{
    shared_counter_add(&gate->shared, -1);
}

static void article_pass(struct gate *gate)
{
    shared_wait(&gate->shared, -++gate->passes);
}

static void article_lock(void)
{
    shared_mutex_lock(&article_mutex);
}

static void article_unlock(void)
{
    shared_mutex_unlock(&article_mutex);
}

static void article_start(void (*fn)(void *), void *arg, bool urgent)
{
    shared_kick(fn, arg, urgent, &article_started);
}

static void article_join(void)
{
    shared_wait(&article_started, 0);
}

static void article_party(void *party)
{
    current->party(current, (int)(intptr_t)party);
}

static void article_together(struct probe *p)
{
    struct shared_counter parties = {0};
    current = p;
    for (intptr_t i = 0; i < p->parties; i++)
        shared_kick(article_party, (void *)i, false, &parties);
    shared_wait(&parties, 0);
}

static int64_t article_suspensions(void)
{
    return (int64_t)shared_stats().suspensions;
}

static void article_measure(void *p)
{
    probe_measure(p);
}

static void enter_article(struct probe *p)
{
    static const struct task_kind kind = {article_open,   article_pass,  article_lock,
                                          article_unlock, article_start, article_join,
                                          fiber_reserve,  true};
    tasks = &kind;
    shared_run(p->cores, p->cpus, article_measure, p);
}

const struct runtime shared_fibers_as_tasks = {enter_article, article_together, shared_yield,
                                               article_suspensions};
