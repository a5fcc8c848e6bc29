/* Probes of promptness while every worker has other work, written once for each runtime that has
 * a parallel loop. C and C++. */
#ifndef BENCH_RUNNER_MIXED_LOAD_H
#define BENCH_RUNNER_MIXED_LOAD_H

#include "runner/probe.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Runs fn on each index as a job of its own. */
typedef void loop_fn(size_t count, range_fn *fn);

/* Runs loops of 100 jobs of 100 µs, one after another, until *over is set. */
void keep_loaded(loop_fn *loop, const bool *over);

/* Under that load, a plain thread calls `cause` p->count times, about a millisecond apart. Each
 * delay lasts until stamp_job has run. If p->parameter is not 0, the thread stands in for a timer:
 * it sleeps that long, and the delay counts from when that sleep should have ended. */
void time_under_load(struct probe *p, loop_fn *loop, void (*cause)(void));

/* A frame of 1 ms of work every 4 ms, beside one background job of 20 ms at a time, which
 * `start_background` starts. The value is the longest frame. The job may outlast this call. */
void time_frames(struct probe *p, loop_fn *loop, void (*start_background)(task_fn *job),
                 void (*sleep_ns)(int64_t ns));

void thread_sleep(int64_t ns);

#ifdef __cplusplus
}
#endif

#endif
