/* A once whose callers wait through the library. */
#include <weft.h>

#include "base/atomic.h"
#include "os/fatal.h"

static inline void unlock(weft_mutex *const *mutex)
{
    weft_mutex_unlock(*mutex);
}

static NOINLINE void call_or_wait(weft_once *once, weft_fn *fn, void *arg)
{
    if (!fn)
        wf_fatal("weft_call_once: no function");
    weft_mutex_lock(&once->mutex_);
    /* Also runs if `fn` throws, which leaves the call to the next caller. */
    __attribute__((cleanup(unlock), unused)) weft_mutex *const held = &once->mutex_;
    if (load_relaxed(&once->done_))
        return;
    fn(arg);
    store_release(&once->done_, 1);
}

void weft_call_once(weft_once *once, weft_fn *fn, void *arg)
{
    if (unlikely(!load_acquire(&once->done_)))
        call_or_wait(once, fn, arg);
}
