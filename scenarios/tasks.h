/* What a scenario may ask of whichever executor runs it. */
#ifndef SCENARIOS_TASKS_H
#define SCENARIOS_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CACHE_LINE 64
#define OWN_LINE __attribute__((aligned(CACHE_LINE)))

/* Counts events, from one poster at a time. Several tasks may wait at once, if for the same
 * event or for one that has been posted. It starts
 * zeroed and is private to the executor. Give each a cache line of its own: the
 * 16 bytes left over can carry the data that it announces. */
struct task_signal {
    uint64_t storage[6];
};

typedef void task_fn(void *arg);
typedef void indexed_fn(size_t index, void *arg);
typedef void range_fn(size_t begin, size_t end, void *arg);

/* The waiting style. A call that starts tasks returns when they have all ended. */
struct waiting_ops {
    /* Independent tasks 0..count-1, which use no signal. Any task may call it. A
     * range holds one task, unless the executor deals out shares by hand. */
    void (*for_each)(size_t count, range_fn *fn, void *arg);

    /* Tasks 0..count-1, each of which may wait for earlier ones. Task i starts
     * after task i - window has ended, so it can own slot i % window of a ring.
     * Only the root may call it. */
    void (*sequence)(size_t count, size_t window, indexed_fn *fn, void *arg);

    /* At most max_lanes long-lived tasks that may wait for each other in any
     * direction. Only the root may call it. A pool has none: max_lanes is 0. */
    void (*lanes)(size_t count, indexed_fn *fn, void *arg);
    size_t max_lanes;

    /* fn(left) beside fn(right), to any depth. Only for a scenario that is marked
     * recursive. NULL where work is dealt out by hand, to max_lanes threads. */
    void (*fork)(task_fn *fn, void *left, void *right);

    /* Announces event number n. The posts on a signal are 1, 2, 3 and so on. */
    void (*post)(struct task_signal *signal, uint64_t n);
    /* Returns once event n has been posted; at once if n is 0. */
    void (*wait)(struct task_signal *signal, uint64_t n);
};

/* The dependency style: jobs never wait, and the scenario counts each job's
 * missing inputs itself (see dependency.h). */
struct flow_ops {
    void (*spawn)(task_fn *fn, void *arg);
    /* Called once, by the last job. No job may touch the graph after it. */
    void (*finish)(void);
};

#endif
