/* Threads as the tasks of the claims' probes. */
#include "runner/task_probes.h"

#include "runtimes/threads/futex_gate.h"
#include "support/fail.h"

#include <stdlib.h>

struct started_thread {
    pthread_t thread;
    void (*fn)(void *);
    void *arg;
    struct started_thread *next;
};

static PROBE_LINE pthread_mutex_t thread_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct started_thread *started_threads;

static void thread_open(struct gate *gate)
{
    futex_gate_open((struct futex_gate *)&gate->signal);
}

static void thread_pass(struct gate *gate)
{
    futex_gate_pass((struct futex_gate *)&gate->signal);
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
    static struct task_kind kind = {thread_open,  thread_pass, thread_lock, thread_unlock,
                                    thread_start, thread_join, 0,           false};
    kind.stack_bytes = thread_reserve();
    tasks = &kind;
    probe_measure(p);
}

static const struct probe_host host = {enter_threads, threads_together, threads_yield,
                                       kernel_switches};

const struct probe_row thread_task_rows[] = {
    {"ring", "threads", &host, ring_party},
    {"indirect", "threads", &host, indirect_party},
    {"idle", "threads", &host, idle_party},
    {"spinning", "threads", &host, spinning_party},
    {"lock-wait", "threads", &host, lock_wait_party},
    {"resident", "threads", &host, resident_party},
    {0},
};
