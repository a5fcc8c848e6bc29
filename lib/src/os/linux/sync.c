#include "os/os.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S INT64_C(1000000000)
/* Two ticks of the slowest kernel configuration. */
#define COARSE_CLOCK_LAG_NS INT64_C(20000000)

static bool membarrier(int command)
{
    int saved = errno;
    bool done = syscall(SYS_membarrier, command, 0, 0) == 0;
    errno = saved;
    return done;
}

bool wf_fence_heavy_prepare(void)
{
    return membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

bool wf_fence_heavy(void)
{
    return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

static void futex(uint32_t *word, int operation, uint32_t value, const struct timespec *deadline)
{
#ifdef SYS_futex_time64
    const long call = sizeof(time_t) > sizeof(long) ? SYS_futex_time64 : SYS_futex;
#else
    const long call = SYS_futex;
#endif
    int saved = errno;
    (void)syscall(call, word, operation, value, deadline, NULL, FUTEX_BITSET_MATCH_ANY);
    errno = saved;
}

void wf_futex_wait(uint32_t *word, uint32_t value, int64_t deadline)
{
    struct timespec at = {.tv_sec = deadline / NS_PER_S, .tv_nsec = deadline % NS_PER_S};
    futex(word, FUTEX_WAIT_BITSET_PRIVATE, value, deadline == INT64_MAX ? NULL : &at);
}

void wf_futex_wake(uint32_t *word)
{
    futex(word, FUTEX_WAKE_PRIVATE, 1, NULL);
}

void wf_thread_yield(void)
{
    (void)sched_yield();
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    (void)clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

int64_t wf_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t wf_now_at_most(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE) + COARSE_CLOCK_LAG_NS;
}
