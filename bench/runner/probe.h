/* A probe is one operation in one implementation. Its code is the body of a party: the runtime
 * runs that once for each party of the operation, all at the same time, as threads, jobs or fibers.
 * A process takes one sample of one probe, so the parties share their objects as statics. */
#ifndef BENCH_RUNNER_PROBE_H
#define BENCH_RUNNER_PROBE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "runner/operations.h"
#include "tasks.h"

/* Two lines, since processors fetch them in pairs. */
#define PROBE_LINE __attribute__((aligned(128)))

struct probe;
typedef void party_fn(struct probe *p, int party);

/* How a runtime runs the parties. */
struct probe_host {
    /* Starts p->cores workers, calls probe_measure and stops. NULL: there is nothing to start. */
    void (*enter)(struct probe *p);
    /* Calls p->party for each of p->parties, concurrently, and waits for them. */
    void (*together)(struct probe *p);
    /* Lets the other parties on this core run. */
    void (*yield)(void);
    /* Optional: how often a task has really been suspended so far. */
    int64_t (*suspensions)(void);
};

/* A table of these ends with a zeroed row, and is listed in its executor's `probes`. */
struct probe_row {
    const char *family;
    const char *implementation;
    const struct probe_host *host;
    party_fn *party;
};

struct probe_clock {
    int64_t wall_ns, cpu_ns, kernel_switches, suspensions;
};

struct probe {
    /* Fixed for the sample. */
    const struct operation *operation;
    const struct probe_host *host;
    party_fn *party;
    const int *cpus;
    int cores, parties;
    int64_t parameter, duration_ns;

    /* Repetitions that this run is to make. */
    long count;

    /* Written through the calls below, and cleared before each run. */
    PROBE_LINE int arrived, meetings, finished;
    long operations;
    struct probe_clock begin, end;
    int64_t computing_cpu_ns;
    double *delays_ns;
    long delay_count;

    /* A party may set these. By default `value` is the median delay if any was recorded, or else
     * the wall time of an operation. `extra` is one more number for the sample. */
    double value;
    const char *extra_name;
    double extra;
};

/* Warms up, chooses a count that lasts p->duration_ns, and makes the run that is the sample. */
void probe_measure(struct probe *p);

/* Returns when every party has called it. */
void probe_meet(struct probe *p);
/* Likewise, and starts the clocks. */
void probe_begin(struct probe *p);
/* Adds to the number of operations made. The last party to call it stops the clocks, and
 * is told so. */
bool probe_end(struct probe *p, long made);

/* Keeps one delay; the operation has the flag DELAYS. */
void probe_record(struct probe *p, long index, int64_t delay_ns);

/* Ends the process with status 1 unless `holds`: a wrong result must not pass for a fast one. */
void probe_require(bool holds, const char *what);

/* Confines the calling thread to `count` of the probe's CPUs. */
void probe_bind(const struct probe *p, int first, int count);

/* Starts a thread on one of the probe's cores, or with the caller's affinity, for which `p` may be
 * NULL. */
enum { ANY_CORE = -1 };
pthread_t probe_thread(const struct probe *p, int core, void *(*fn)(void *), void *arg);

/* The parties are plain threads, pinned if each can have a core. */
extern const struct probe_host plain_threads;
void threads_together(struct probe *p);
void threads_yield(void);

/* The kernel's switches in this process so far, voluntary or not. */
int64_t kernel_switches(void);

static inline int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t probe_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

#ifdef __cplusplus
}
#endif

#endif
