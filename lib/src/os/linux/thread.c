#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/atomic.h"
#include "os/linux/linux.h"
#include "os/linux/quota.h"

#define GUARD_SIZE ((size_t)64 << 10)

static _Thread_local const struct wf_thread *own_thread;

/* Faults, and the timers of sampling profilers. */
static const int always_taken[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,   SIGTRAP,
                                   SIGSYS,  SIGABRT, SIGPROF, SIGVTALRM};
enum { ALWAYS_TAKEN = sizeof always_taken / sizeof *always_taken };

/* The two that a thread's own write raises stay as the program has them. */
static void block_asynchronous_signals(sigset_t *before)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGPIPE);
    sigdelset(&blocked, SIGXFSZ);
    for (int i = 0; i < ALWAYS_TAKEN; i++)
        sigdelset(&blocked, always_taken[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

static void *begin(void *self)
{
    sigset_t taken;
    sigemptyset(&taken);
    for (int i = 0; i < ALWAYS_TAKEN; i++)
        sigaddset(&taken, always_taken[i]);
    pthread_sigmask(SIG_UNBLOCK, &taken, NULL);
    own_thread = self;
    own_thread->fn(own_thread->arg);
    return NULL;
}

/* The only thread of a child, and any program that it becomes, must take signals again. */
void wf_threads_after_fork(void)
{
    if (own_thread)
        pthread_sigmask(SIG_SETMASK, &own_thread->program_signals, NULL);
}

static int create(struct wf_thread *thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, thread->stack + GUARD_SIZE, THREAD_STACK_SIZE);
    sigset_t before;
    block_asynchronous_signals(&before);
    thread->program_signals = own_thread ? own_thread->program_signals : before;
    int error = pthread_create(&thread->handle, &attributes, begin, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return error ? -EAGAIN : 0;
}

static void free_thread(struct wf_thread *thread)
{
    if (thread->stack)
        wf_unmap(thread->stack, GUARD_SIZE + THREAD_STACK_SIZE);
    free(thread);
}

/* The C library's stacks are tiny under musl, and all resident under mlockall. */
int wf_thread_start(struct wf_thread **out, const char *name, void (*fn)(void *), void *arg)
{
    struct wf_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return -ENOMEM;
    char *stack = wf_map(GUARD_SIZE + THREAD_STACK_SIZE);
    *thread = (struct wf_thread){.fn = fn, .arg = arg, .stack = stack};
    bool guarded = stack && wf_guard(stack, GUARD_SIZE, &(enum guard_method){GUARD_BY_PROTECTION});
    int error = guarded ? create(thread) : -ENOMEM;
    if (error) {
        free_thread(thread);
        return error;
    }
    (void)pthread_setname_np(thread->handle, name);
    *out = thread;
    return 0;
}

void wf_thread_join(struct wf_thread *thread)
{
    pthread_join(thread->handle, NULL);
    free_thread(thread);
}

static size_t within_limit(int resource, size_t amount)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < amount ? (size_t)limit.rlim_cur
                                                                       : amount;
}

/* RLIMIT_NPROC counts all of the user's threads, and nothing tells how many there are. */
size_t wf_threads_left(void)
{
    return within_limit(RLIMIT_NPROC, wf_tasks_left("/proc/self"));
}

size_t wf_address_space_left(void)
{
    size_t limit = within_limit(RLIMIT_DATA, within_limit(RLIMIT_AS, SIZE_MAX));
    size_t used = wf_pages_mapped("/proc/self") * wf_round_to_pages(1);
    return limit > used ? limit - used : 0;
}

uintptr_t wf_thread_id(void)
{
    return (uintptr_t)pthread_self();
}

int *wf_errno_location(void)
{
    return &errno;
}
