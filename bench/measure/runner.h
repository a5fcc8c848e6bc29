/* The programs that take samples, seen from the harness. */
#ifndef BENCH_MEASURE_RUNNER_H
#define BENCH_MEASURE_RUNNER_H

#include "runner/sample.h"

typedef struct runner_call {
    const char *program;
    const char *request; /* one line */
    const int *cpus;     /* it starts confined to these, if there are any */
    int cpu_count;
    int busy; /* so many processes spin there meanwhile */
    double limit_s;
} runner_call;

/* The one way in which a runner is started. Returns its reply, an object, or NULL with a text in
 * `failure` that can follow the sample's name. */
json_t *runner_ask(const runner_call *call, struct failure *failure);

/* Runners inherit our environment, but for the variables that tune a runtime or the C library.
 * From now on they get these NAME=VALUE settings too. */
void runner_set_environment(const char *const *settings, size_t count);

/* The names of the inherited variables that runners do not get, or NULL. The caller frees it. */
char *runner_withheld_variables(void);

#endif
