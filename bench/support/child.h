/* One measurement in a process of its own, which answers with a JSON value. A hang or a crash
 * costs that answer only. The child and what it starts end with the harness, however that ends. */
#ifndef BENCH_SUPPORT_CHILD_H
#define BENCH_SUPPORT_CHILD_H

#include <jansson.h>

#define CHILD_CANNOT_START 127

typedef struct child {
    /* Either a program, found on PATH, that reads `input` (optional) on its standard input and
     * prints its answer... */
    const char *const *argv;
    const char *input;
    /* ...or a function, called after a fork, that returns it. The harness has one thread then. */
    json_t *(*function)(void *arg);
    void *arg;

    /* The child starts confined to these, if there are any. */
    const int *cpus;
    int cpu_count;
    double limit_s;
    int busy;         /* so many processes spin on the same CPUs meanwhile */
    int *exit_status; /* if not NULL, gets it, or -1 after a signal */
} child;

/* The answer, or NULL with the cause in `*problem`, which the caller frees: "hung, and was
 * stopped after 10 s", "was killed by signal 11 (Segmentation fault)" and so on. The child's
 * standard error is ours. */
json_t *child_run(const child *c, char **problem);

/* What the child printed, in any form and also if it failed; `*problem` is NULL if it did not.
 * The caller frees both. */
char *child_output(const child *c, char **problem);

#endif
