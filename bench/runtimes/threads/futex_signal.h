/* A task_signal for kernel threads, on a futex. A post makes a system call only if
 * somebody sleeps until that very event. Several threads may wait for one event. */
#ifndef BENCH_FUTEX_SIGNAL_H
#define BENCH_FUTEX_SIGNAL_H

#include "tasks.h"

/* The rest of a task_signal is left alone. */
#define FUTEX_SIGNAL_BYTES 16

bool signal_posted(const struct task_signal *signal, uint64_t n);

/* A waiter sleeps at once. */
void sleeping_post(struct task_signal *signal, uint64_t n);
void sleeping_wait(struct task_signal *signal, uint64_t n);
/* The same wait, for a thread that is out of work: it does not count as a task's. */
void sleeping_idle(struct task_signal *signal, uint64_t n);

/* A waiter spins first, for this long; without end if it is negative. If it `yields`, it
 * offers its core to other threads meanwhile. */
void spinning_set_policy(int64_t limit_ns, bool yields);
void spinning_post(struct task_signal *signal, uint64_t n);
void spinning_wait(struct task_signal *signal, uint64_t n);
void spinning_idle(struct task_signal *signal, uint64_t n);

#endif
