#include "os/fatal.h"
#include "sync/waitlist.h"

static inline int acquire(weft_semaphore *s, int64_t deadline, const char *call)
{
    waitlist_close(&s->list_);
    if (s->tokens_ == 0)
        return waitlist_wait(&s->list_, NULL, deadline, call);
    s->tokens_--;
    note(EVENT_TAKE, (uintptr_t)s, 1);
    waitlist_open(&s->list_);
    return 0;
}

void weft_semaphore_acquire(weft_semaphore *s)
{
    acquire(s, WEFT_FOREVER, "weft_semaphore_acquire");
}

int weft_semaphore_acquire_until(weft_semaphore *s, int64_t deadline)
{
    return acquire(s, deadline, "weft_semaphore_acquire_until");
}

void weft_semaphore_release(weft_semaphore *s, int64_t count)
{
    if (count < 0)
        wf_fatal("weft_semaphore_release: the count is negative");
    struct wake_list woken = {0};
    waitlist_close(&s->list_);
    for (; count > 0 && waitlist_first(&s->list_); count--)
        waitlist_serve_first(&s->list_, 0, &woken);
    if (count > 0)
        note(EVENT_GIVE, (uintptr_t)s, count);
    if (__builtin_add_overflow(s->tokens_, count, &s->tokens_))
        wf_fatal("weft_semaphore_release: the tokens overflow int64_t");
    waitlist_open_and_wake(&s->list_, &woken);
}
