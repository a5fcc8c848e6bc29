#include <errno.h>
#include <stdlib.h>

#include "base/atomic.h"
#include "os/linux/linux.h"

static void *begin(void *self)
{
    const struct wf_thread *thread = self;
    thread->fn(thread->arg);
    return NULL;
}

int wf_thread_start(struct wf_thread **out, const char *name, void (*fn)(void *), void *arg)
{
    (void)name;
    struct wf_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return -ENOMEM;
    *thread = (struct wf_thread){.fn = fn, .arg = arg};
    int error = -pthread_create(&thread->handle, NULL, begin, thread);
    if (error)
        free(thread);
    else
        *out = thread;
    return error;
}

void wf_thread_join(struct wf_thread *thread)
{
    pthread_join(thread->handle, NULL);
    free(thread);
}

uintptr_t wf_thread_id(void)
{
    return (uintptr_t)pthread_self();
}

int *wf_errno_location(void)
{
    return &errno;
}

/* ---- The thread's value ---- */

static pthread_key_t value_key;
static bool has_key;
static void (*destroy_value)(void *);

static void at_thread_exit(void *value)
{
    load_relaxed (&destroy_value)(value);
}

static void create_key(void)
{
    has_key = pthread_key_create(&value_key, at_thread_exit) == 0;
}

void *wf_thread_value(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    return has_key ? pthread_getspecific(value_key) : NULL;
}

bool wf_thread_set_value(void *value, void (*destroy)(void *))
{
    store_relaxed(&destroy_value, destroy);
    return !wf_thread_value() && has_key && pthread_setspecific(value_key, value) == 0;
}
