#include "base/atomic.h"
#include "os/windows/win32.h"

#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2 /* Windows 10, version 1803 */
#endif

#define NS_PER_S INT64_C(1000000000)
#define NS_PER_MS INT64_C(1000000)
/* The most that a time-out in milliseconds is late: two clock ticks. */
#define COARSE_NS (32 * NS_PER_MS)

/* FlushProcessWriteBuffers is this fence, but Wine's does nothing, and games run under Wine. */
bool wf_fence_heavy_prepare(void)
{
    return false;
}

bool wf_fence_heavy(void)
{
    return false;
}

/* ---- Futexes. WaitOnAddress times out only on a clock tick, and cannot wait for a timer too.
 * So the last stretch before a deadline is slept in a table of our own. ---- */

struct sleeper {
    struct sleeper *next;
    const uint32_t *word; /* NULL once it has been woken */
    HANDLE event;
};

static struct bucket {
    OWN_LINES SRWLOCK lock;
    struct sleeper *first;
} buckets[32];

static struct bucket *bucket_of(const uint32_t *word)
{
    return &buckets[(uintptr_t)word * UINT64_C(0x9e3779b97f4a7c15) >> 59];
}

static void sleep_in_table(const uint32_t *word, uint32_t value, HANDLE event, HANDLE timer)
{
    struct bucket *bucket = bucket_of(word);
    AcquireSRWLockExclusive(&bucket->lock);
    struct sleeper self = {bucket->first, word, event};
    store_relaxed(&bucket->first, &self);
    ReleaseSRWLockExclusive(&bucket->lock);

    fence_full(); /* against that of wf_futex_wake */
    if (load_relaxed(word) == value)
        WaitForMultipleObjects(2, (HANDLE[]){event, timer}, FALSE, INFINITE);

    AcquireSRWLockExclusive(&bucket->lock);
    struct sleeper **link = &bucket->first;
    while (*link != &self)
        link = &(*link)->next;
    store_relaxed(link, self.next);
    ReleaseSRWLockExclusive(&bucket->lock);
}

/* Returns false if the system has no such timer, or no handle to spare. */
static bool sleep_precisely(const uint32_t *word, uint32_t value, int64_t ns)
{
    HANDLE event = CreateEventW(NULL, FALSE, FALSE, NULL);
    HANDLE timer =
        CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    const LARGE_INTEGER from_now = {.QuadPart = -((ns + 99) / 100)};
    bool armed = event && timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE);
    if (armed)
        sleep_in_table(word, value, event, timer);
    if (event)
        CloseHandle(event);
    if (timer)
        CloseHandle(timer);
    return armed;
}

/* Returns false if the time ran out. */
static bool sleep_coarsely(uint32_t *word, uint32_t value, int64_t ns)
{
    DWORD ms = ns / NS_PER_MS >= INFINITE - 2 ? INFINITE - 1 : (DWORD)(ns / NS_PER_MS + 1);
    return WaitOnAddress(word, &value, sizeof value, ms);
}

static void sleep_until(uint32_t *word, uint32_t value, int64_t deadline)
{
    int64_t now = wf_now();
    for (; deadline > now + COARSE_NS; now = wf_now())
        if (sleep_coarsely(word, value, deadline - now - COARSE_NS))
            return;
    if (deadline > now && !sleep_precisely(word, value, deadline - now))
        sleep_coarsely(word, value, deadline - now);
}

void wf_futex_wait(uint32_t *word, uint32_t value, int64_t deadline)
{
    if (deadline == INT64_MAX)
        WaitOnAddress(word, &value, sizeof value, INFINITE);
    else
        sleep_until(word, value, deadline);
}

void wf_futex_wake(uint32_t *word)
{
    WakeByAddressSingle(word);
    struct bucket *bucket = bucket_of(word);
    fence_full();
    if (!load_relaxed(&bucket->first))
        return;
    AcquireSRWLockExclusive(&bucket->lock);
    struct sleeper *sleeper = bucket->first;
    while (sleeper && sleeper->word != word)
        sleeper = sleeper->next;
    if (sleeper) {
        sleeper->word = NULL;
        SetEvent(sleeper->event);
    }
    ReleaseSRWLockExclusive(&bucket->lock);
}

void wf_thread_yield(void)
{
    SwitchToThread();
}

int64_t wf_now(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    int64_t per_second = frequency.QuadPart;
    return count.QuadPart / per_second * NS_PER_S +
           count.QuadPart % per_second * NS_PER_S / per_second;
}

int64_t wf_now_at_most(void)
{
    return wf_now();
}
