/* The cheapest way for one thread to wake one other: it sleeps at once, and the kernel is called
 * to wake it only if it does. Holds at most one token. Zeroed, it is shut. */
#ifndef BENCH_RUNNER_FUTEX_GATE_H
#define BENCH_RUNNER_FUTEX_GATE_H

#include <linux/futex.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

struct futex_gate {
    /* 1: open. 0: shut. -1: shut, and somebody sleeps or is about to. */
    int state;
};

static inline void futex_gate_open(struct futex_gate *gate)
{
    if (__atomic_fetch_add(&gate->state, 1, __ATOMIC_RELEASE) < 0)
        syscall(SYS_futex, &gate->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static inline void futex_gate_pass(struct futex_gate *gate)
{
    __atomic_fetch_sub(&gate->state, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&gate->state, __ATOMIC_ACQUIRE) < 0)
        syscall(SYS_futex, &gate->state, FUTEX_WAIT_PRIVATE, -1, NULL, NULL, 0);
}

#endif
