/* The claims compare three kinds of task: threads, libweft's fibers, and the fibers of the
 * articles' design. Their probes are written once, over this interface. */
#ifndef BENCH_RUNNER_TASK_PROBES_H
#define BENCH_RUNNER_TASK_PROBES_H

#include "runner/probe.h"

/* One task waits for it and another opens it. Zeroed, it is shut. */
struct gate {
    PROBE_LINE struct task_signal signal;
    uint64_t more_signal; /* a weft_counter is larger */
    /* A message from the opener, for the rings. */
    bool last_token;
    int64_t passes;
};

struct task_kind {
    void (*open)(struct gate *gate);
    void (*pass)(struct gate *gate);
    /* There is one lock. */
    void (*lock)(void);
    void (*unlock)(void);
    /* `join` waits for all tasks that were started, and for those that they start. */
    void (*start)(void (*fn)(void *), void *arg, bool urgent);
    void (*join)(void);
    size_t stack_bytes; /* reserved for each task */
    bool cooperative;
};

/* Set by the runtime, before the parties start. */
extern const struct task_kind *tasks;

party_fn ring_party, indirect_party, idle_party, spinning_party, lock_wait_party, chain_party,
    resident_party;

#endif
