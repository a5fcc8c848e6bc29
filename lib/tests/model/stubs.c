/* The parts of os/ that the checker and the simulator replace alike. */
#include <errno.h>
#include <stdlib.h>

#include "memory.h"
#include "os/cpus.h"

/* ---- thread.c ---- */

static struct wf_thread {
    int number;
    void (*fn)(void *);
    void *arg;
} started[MAX_THREADS];

static void *begin(void *unused)
{
    (void)unused;
    const struct wf_thread *thread = &started[run.self];
    thread->fn(thread->arg);
    return NULL;
}

int wf_thread_start(struct wf_thread **out, const char *name, void (*fn)(void *), void *arg)
{
    (void)name;
    int number = thread_start(begin, NULL);
    struct wf_thread *thread = *out = &started[number];
    *thread = (struct wf_thread){number, fn, arg};
    memory_order_threads(run.self, thread->number);
    return 0;
}

void wf_thread_join(struct wf_thread *thread)
{
    thread_step("joins a thread", CALLER());
    thread_join(thread->number);
    memory_order_threads(thread->number, run.self);
}

void wf_thread_be_prompt(void) {}

uintptr_t wf_thread_id(void)
{
    return 2 * ((uintptr_t)run.self + 1);
}

int *wf_errno_location(void)
{
    return &errno;
}

size_t wf_threads_left(void)
{
    return SIZE_MAX;
}

size_t wf_address_space_left(void)
{
    return SIZE_MAX;
}

void wf_threads_after_fork(void) {}

/* ---- thread_value.c. No scenario gives a plain thread arenas. ---- */

void *wf_thread_value(void)
{
    return NULL;
}

bool wf_thread_set_value(void *value, void (*destroy)(void *))
{
    (void)value, (void)destroy;
    return false;
}

void *wf_module_hold(void)
{
    return NULL;
}

/* ---- cpus.c. The same seed means the same run on any machine. ---- */

struct origin {
    int cpus;
};

struct origin *wf_origin_capture(void)
{
    struct origin *origin = malloc(sizeof *origin);
    origin->cpus = run.cpus ? run.cpus : 1 << model_random(4);
    return origin;
}

void wf_origin_adopt(const struct origin *origin, bool with_cpus)
{
    (void)origin, (void)with_cpus;
}

int wf_usable_cpus(const struct origin *origin)
{
    return origin->cpus;
}

int wf_usable_cores(const struct origin *origin)
{
    return origin->cpus;
}

double wf_usable_time(void)
{
    return 0;
}
