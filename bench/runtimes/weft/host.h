/* What the executors on libweft share: one scheduler, with default settings. */
#ifndef BENCH_WEFT_HOST_H
#define BENCH_WEFT_HOST_H

#include "runner/executor.h"

#ifdef __cplusplus
extern "C" {
#endif

int weft_host(const struct sample_request *request, task_fn *body, void *arg);

/* The waits of tally.h, and the scheduler's suspensions and futex calls. */
void weft_host_count(struct wait_counts *counts);

/* For a probe_host whose parties are jobs. */
struct probe;
void jobs_enter(struct probe *p);
void jobs_together(struct probe *p);
int64_t jobs_suspensions(void);

#ifdef __cplusplus
}
#endif

#endif
