#include "base/latch.h"

enum { SPIN_STEPS = 12, YIELD_STEPS = 100, NAP_NS = 50000 };

void wf_back_off(unsigned *steps)
{
    if (*steps < SPIN_STEPS) {
        for (unsigned pauses = 1U << (*steps / 2); pauses > 0; pauses--)
            cpu_relax();
    } else if (*steps < YIELD_STEPS) {
        wf_thread_yield();
    } else {
        /* A real-time thread's yield never reaches a thread of lower priority. */
        uint32_t never = 0;
        wf_futex_wait(&never, 0, wf_now() + NAP_NS);
        return;
    }
    ++*steps;
}

void wf_latch_await_open(const uint64_t *latch)
{
    for (unsigned steps = 0; load_acquire(latch) == LATCH_CLOSED;)
        wf_back_off(&steps);
}

uint64_t wf_latch_close_contended(uint64_t *latch)
{
    for (unsigned steps = 0;;) {
        wf_back_off(&steps);
        if (load_relaxed(latch) == LATCH_CLOSED)
            continue;
        uint64_t stamp = exchange(latch, LATCH_CLOSED);
        if (stamp != LATCH_CLOSED)
            return stamp;
    }
}
