/* What `advise` was asked about, which machine.json keeps, and what it answers, which is in
 * summary.json. docs/advise.md says what the members mean. NAN stands for what is not known. */
#ifndef BENCH_RESULTS_ADVICE_H
#define BENCH_RESULTS_ADVICE_H

#include "results/summary.h"

typedef struct advised_graph {
    double tasks, edges, work_ns, span_ns;
    double cores, limit; /* the speed-up of a greedy schedule with no overhead on so many */
    /* What is replayed in its place if it is too large or too long; otherwise its own figures. */
    double replayed_tasks, replayed_g_ns, replayed_limit;
    const char *notes; /* the reader's, a line each */
} advised_graph;

/* What the kernel counted for a program and its descendants. */
typedef struct watched_program {
    double status; /* as a shell gives it */
    double wall_ns, cpu_ns;
    double waits, preemptions;     /* voluntary and involuntary switches */
    double threads;                /* the most that were seen at once */
    double ready_ns;               /* of all threads: able to run, but not running */
    double cpus;                   /* that it could use */
    double idle_ns, other_load_ns; /* of those CPUs, meanwhile */
} watched_program;

typedef struct subject {
    enum { NO_SUBJECT, GRAPH_SUBJECT, PROGRAM_SUBJECT } kind;
    advised_graph graph;
    watched_program program;
} subject;

/* What an executor reaches on the user's graph, and with tasks of a tenth and ten times the size.
 */
typedef struct reach {
    const char *executor;
    estimate speedup;
    double finer, coarser;
} reach;

typedef struct advice {
    subject of;
    double g_ns;
    const char *verdict, *recommendation; /* a keyword, and sentences */

    LIST(reach) reaches; /* of a graph */

    /* Of a program. */
    double wait_cpu_ns;   /* the CPU time of a typical blocking wait on this machine */
    double wait_cost_ns;  /* the core time of the dearest, idling included */
    double fiber_cost_ns; /* c of fibers */
    double most_gain;     /* the speed-up if every wait were that dear, and became that cheap */
} advice;

/* The caller releases both. The first is the plan's member `advice`. */
json_t *subject_to_json(const subject *of);
json_t *advice_to_json(const advice *a);

/* From a machine's record. */
subject stored_subject(const json_t *record);

#endif
