/* Counts of waits, kept per thread so that counting moves no cache line. */
#ifndef BENCH_TALLY_H
#define BENCH_TALLY_H

#include "runner/executor.h"

#ifdef __cplusplus
extern "C" {
#endif

enum tally_kind { TALLY_WAITS, TALLY_SUSPENSIONS, TALLY_FUTEX_CALLS, TALLY_KINDS };

struct tally {
    int64_t counts[TALLY_KINDS];
    bool enlisted;
    struct tally *next, **link;
};

extern __thread struct tally thread_tally __attribute__((tls_model("initial-exec")));

void tally_enlist(void);

/* A fiber may move to another thread when it waits, so a function must not count
 * both before and after a wait. */
static inline void tally_add(enum tally_kind kind)
{
    if (__builtin_expect(!thread_tally.enlisted, 0))
        tally_enlist();
    __atomic_store_n(&thread_tally.counts[kind], thread_tally.counts[kind] + 1, __ATOMIC_RELAXED);
}

/* Of all threads, living or not. */
void tally_total(struct wait_counts *counts);

#ifdef __cplusplus
}
#endif

#endif
