/* A program in a process of its own. A hang or a crash
 * costs its answer only. The child and what it starts end with the harness, however that ends. */
#ifndef BENCH_SUPPORT_CHILD_H
#define BENCH_SUPPORT_CHILD_H

#define CHILD_CANNOT_START 127

typedef struct child {
    const char *const *argv;        /* the program is found on PATH */
    const char *const *environment; /* NULL: ours */
    const char *input;              /* for its standard input; optional */

    /* The child starts confined to these, if there are any. */
    const int *cpus;
    int cpu_count;
    double limit_s;
    int busy;         /* so many processes spin on the same CPUs meanwhile */
    int *exit_status; /* if not NULL, gets it, or -1 after a signal */
} child;

/* What the child printed, also if it failed. `*problem` is NULL if it did not, or else "hung, and
 * was stopped after 10 s", "was killed by signal 11 (Segmentation fault)" and so on. The caller
 * frees both. The child's standard error is ours. */
char *child_output(const child *c, char **problem);

#endif
