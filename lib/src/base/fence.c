#include "base/fence.h"

#include "base/atomic.h"
#include "os/os.h"

/* Far longer than a store can stay unseen. Nothing else in the library depends on timing. */
#define SETTLE_NS 2000000

static enum support { UNKNOWN, PRESENT, ABSENT } support;

bool wf_has_heavy_fence(void)
{
    if (unlikely(load_acquire(&support) == UNKNOWN))
        (void)compare_and_swap(&support, UNKNOWN, wf_fence_heavy_prepare() ? PRESENT : ABSENT);
    return load_acquire(&support) == PRESENT;
}

void wf_fence_all(void)
{
    if (wf_has_heavy_fence() && wf_fence_heavy())
        return;
    store_relaxed(&support, ABSENT); /* a sandbox may have come up */
    fence_full();
    uint32_t never = 0;
    for (int64_t settled = wf_now() + SETTLE_NS; wf_now() < settled;)
        wf_futex_wait(&never, 0, settled);
}
