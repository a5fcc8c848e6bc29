/* An executor runs a scenario's graph on threads. One is active in a process at a
 * time, so each keeps its state in its own file. */
#ifndef BENCH_EXECUTOR_H
#define BENCH_EXECUTOR_H

#include "sample.h"

#ifdef __cplusplus
extern "C" {
#endif

struct executor {
    const char *name;
    const char *about;
    const char *version;
    bool peer, fibers; /* as in catalog.h */
    bool pins;         /* gives each worker a CPU, when there are CPUs enough */
    bool counts_waits; /* through tally.h */

    /* Why it cannot run the scenario, or NULL. May itself be NULL. */
    const char *(*refusal)(const struct scenario *scenario);
    /* Starts the workers, calls body(arg) as the root task, and stops them.
     * Returns 0 or a negative errno value. */
    int (*host)(const struct sample_request *request, task_fn *body, void *arg);
    /* From the root task: runs one graph to its end. */
    void (*run)(const struct scenario *scenario, void *graph);
    /* Suspensions so far, if the runtime counts them itself. May be NULL. */
    uint64_t (*suspensions)(void);
};

/* The built-in executors; the last entry is NULL. */
extern const struct executor *const executors[];
extern const struct executor serial_executor;

/* The whole of a runner's main function, for the executors of a NULL-ended list. */
int runner_main(const struct executor *const *list, int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
