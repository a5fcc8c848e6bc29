/* All that the harness knows of a runtime: an executor runs a scenario's graph on threads, and
 * lists the runtime's probes. One is active in a process at a time, so each keeps its state in its
 * own file. */
#ifndef BENCH_EXECUTOR_H
#define BENCH_EXECUTOR_H

#include "runner/sample.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As in sample_reply. */
struct wait_counts {
    int64_t waits, suspensions, futex_calls;
};

struct probe_row; /* probe.h */

struct executor {
    const char *name;
    const char *about;
    const char *version;
    bool peer, fibers; /* as in catalog.h */
    bool pins;         /* gives each worker a CPU, when there are CPUs enough */

    /* Why it cannot run the scenario, or NULL. May itself be NULL. */
    const char *(*refusal)(const struct scenario *scenario);
    /* Starts the workers, calls body(arg) as the root task, and stops them.
     * Returns 0 or a negative errno value. */
    int (*host)(const struct sample_request *request, task_fn *body, void *arg);
    /* From the root task: runs one graph to its end. */
    void (*run)(const struct scenario *scenario, void *graph);
    /* From the root task: fills in the totals so far that it knows. May be NULL. */
    void (*count)(struct wait_counts *counts);

    /* Tables of probes, up to NULL. May itself be NULL. */
    const struct probe_row *const *probes;
};

/* The built-in executors; the last entry is NULL. */
extern const struct executor *const executors[];
extern const struct executor serial_executor;

/* Why the executor cannot run the scenario, or NULL if it can. */
const char *executor_refusal(const struct executor *executor, const struct scenario *scenario);

/* The CPU of each worker, or NULL if they are to float. */
const int *worker_cpus(const struct sample_request *request);

/* Whether workers outnumber cores. One that spins should then yield its core, as libweft's do. */
bool is_crowded(const struct sample_request *request);

/* sample_take, with an executor from a NULL-ended list or the serial one. */
bool sample_take_from(const struct executor *const *list, const struct sample_request *request,
                      struct sample_reply *reply, struct failure *failure);

/* The whole of a runner's main function, for the executors of a NULL-ended list. */
int runner_main(const struct executor *const *list);

#ifdef __cplusplus
}
#endif

#endif
