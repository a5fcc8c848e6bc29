/* A user's task graph, from Graphviz DOT or a Chrome trace. docs/graphs.md says how each is read.
 */
#ifndef BENCH_GRAPHS_GRAPH_FILE_H
#define BENCH_GRAPHS_GRAPH_FILE_H

#include "dag/dag.h"

#define GRAPH_FILE_MAX_BYTES ((size_t)1 << 30)
#define GRAPH_FILE_MAX_DOT_BYTES ((size_t)256 << 20)
#define GRAPH_FILE_MAX_DOT_EDGES 8000000

struct graph_file {
    size_t tasks, edges; /* distinct edges, as the file states them */
    size_t unstated;     /* tasks with no duration of their own */
    double unstated_ns;  /* what each of those was given */
    double work_ns, span_ns;
    bool trace;
    bool no_dependencies; /* a trace without flows: each thread's slices stay in order */
    char *notes;          /* sentences for the user, a line each; NULL if there are none */
    /* For graph_params.dag. A grain of work_ns / tasks gives the file's own sizes. */
    struct dag dag;
};

/* `unstated_ns` is for tasks that state no duration. With 0 they get the mean of the others, or
 * 10 µs if no task states one. */
bool graph_file_read(const char *path, double unstated_ns, struct graph_file *file,
                     struct failure *failure);
void graph_file_free(struct graph_file *file);

/* The `count` tasks around the middle of its work, as a graph of their own. Their sizes keep only
 * their ratios. */
bool graph_file_middle(const struct graph_file *file, size_t count, struct graph_file *part,
                       struct failure *failure);

/* How long the graph takes under a greedy schedule with no overhead. */
static inline double graph_file_greedy_ns(const struct graph_file *file, size_t workers)
{
    struct dag_timing timing = {&file->dag, 1, dag_weight, &file->dag};
    return dag_greedy_time(timing, workers) * file->work_ns / (double)file->tasks;
}

#endif
