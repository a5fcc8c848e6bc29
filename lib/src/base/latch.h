/* A latch guards a few instructions, and is never held over a switch.
 *
 * While it is open, its word holds an even stamp. Whoever closes it gets the
 * stamp and puts it, or another, back. That store can be the last touch of an
 * object, and a changed stamp tells a polled waiter that its wait is over.
 */
#ifndef WEFT_LATCH_H
#define WEFT_LATCH_H

#include "base/atomic.h"
#include "os/os.h"

#define LATCH_CLOSED UINT64_C(1)

/* One step of waiting for another thread to finish a few instructions. `*steps`
 * starts at 0. Soon gives up the CPU, since that thread may need it. */
void wf_back_off(unsigned *steps);

void wf_latch_await_open(const uint64_t *latch);
uint64_t wf_latch_close_contended(uint64_t *latch);

static inline bool latch_try_close(uint64_t *latch)
{
    return exchange(latch, LATCH_CLOSED) != LATCH_CLOSED;
}

static inline uint64_t latch_close(uint64_t *latch)
{
    uint64_t stamp = exchange(latch, LATCH_CLOSED);
    return likely(stamp != LATCH_CLOSED) ? stamp : wf_latch_close_contended(latch);
}

static inline void latch_open_with(uint64_t *latch, uint64_t stamp)
{
    store_release(latch, stamp);
}

/* For a latch whose stamp nobody watches. */
static inline void latch_open(uint64_t *latch)
{
    latch_open_with(latch, 0);
}

#endif
