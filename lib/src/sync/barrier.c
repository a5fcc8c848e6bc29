#include "os/fatal.h"
#include "sync/waitlist.h"

int weft_barrier_init(weft_barrier *b, size_t parties)
{
    if (parties == 0)
        return -EINVAL;
    *b = (weft_barrier){.parties_ = parties};
    return 0;
}

static int arrive(weft_barrier *b, int64_t deadline, const char *call)
{
    if (b->parties_ == 0)
        wf_fatal("%s: the barrier needs weft_barrier_init first", call);
    waitlist_close(&b->list_);
    if (++b->arrived_ == b->parties_) {
        struct wake_list woken = {0};
        b->arrived_ = 0;
        note(EVENT_REACH, (uintptr_t)b, 0);
        waitlist_serve_all(&b->list_, 0, &woken);
        waitlist_open_and_wake(&b->list_, &woken);
        return 1;
    }
    note(EVENT_FALL, (uintptr_t)b, 1);
    if (waitlist_await(&b->list_, NULL, deadline, call) == 0)
        return 0;
    b->arrived_--;
    waitlist_open(&b->list_);
    return -ETIMEDOUT;
}

int weft_barrier_wait(weft_barrier *b)
{
    return arrive(b, WEFT_FOREVER, "weft_barrier_wait");
}

int weft_barrier_wait_until(weft_barrier *b, int64_t deadline)
{
    return arrive(b, deadline, "weft_barrier_wait_until");
}
