/* A task graph as data. docs/graphs.md describes it for those who add a pattern or a runtime.
 *
 * The data is one lap of the graph, and a run repeats it, so memory does not grow with
 * length. An edge to a later task stays within a lap. An edge to the same or an earlier task
 * leads into the next lap. Laps overlap as far as their edges allow.
 *
 * Each task keeps one output and one counter. So for every edge from u to v, the graph must
 * also make u's next run wait for v, directly or through other tasks. */
#ifndef SCENARIOS_DAG_H
#define SCENARIOS_DAG_H

#include "scenario.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DAG_MAX_TASKS 4000000
#define DAG_MAX_EDGES 16000000

/* A list of tasks for each task: those of task t are items[first[t]] to items[first[t + 1] - 1]. */
struct dag_lists {
    uint32_t *first, *items;
};

struct dag {
    uint32_t tasks;
    uint32_t segments;       /* the tasks that count: all but one that only joins a lap */
    uint32_t columns;        /* if not 0, each run of so many tasks is a step of independent ones */
    float *weights;          /* each task's size, as a multiple of the mean */
    struct dag_lists inputs; /* in the order in which the edges were added */
    struct dag_lists outputs; /* ascending, so that those in the next lap come first */
};

/* Edges as they are collected. Zeroed is empty. */
struct dag_edges {
    struct dag_edge {
        uint32_t from, to;
    } * items;
    size_t count, capacity;
    bool overflowed; /* an edge was dropped, past the limit or for lack of memory */
};

void dag_connect(struct dag_edges *edges, size_t from, size_t to);

/* Makes a graph of even tasks, and frees `edges`. An edge that is repeated counts once. */
bool dag_create(struct dag *dag, size_t tasks, struct dag_edges *edges, struct failure *failure);
void dag_destroy(struct dag *dag);

/* The form in which a runner gets a graph; docs/extending.md has the format. */
bool dag_write(const struct dag *dag, int fd);
bool dag_read(struct dag *dag, const char *path, struct failure *failure);

/* The inputs that a task waits for in the first lap. */
uint32_t dag_first_inputs(const struct dag *dag, uint32_t task);

/* ---- What the shape allows, with no overhead ---- */

typedef double dag_size_fn(const void *arg, uint32_t task, uint64_t lap);

dag_size_fn dag_weight; /* `arg` is the graph */

struct dag_timing {
    const struct dag *dag;
    uint64_t laps;
    dag_size_fn *size;
    const void *arg;
};

struct dag_extent {
    double work; /* the sum of all sizes */
    double span; /* the longest chain */
};

/* These two give NAN without memory. */
struct dag_extent dag_extent(struct dag_timing timing);

/* The time of a greedy schedule: a free worker takes the task that has been ready longest. */
double dag_greedy_time(struct dag_timing timing, size_t workers);

/* Work over workers times that time, from as many laps as take a few milliseconds to simulate. */
double dag_greedy_efficiency(struct dag_timing timing, size_t workers);

/* Deals the tasks to `lanes` lanes, each of which runs its own in order. Where there are
 * columns, a lane gets neighbouring ones. Otherwise a task follows its first input if that is the
 * last task of a lane, or else goes to the lane that is free first. False without memory. */
bool dag_deal(const struct dag *dag, size_t lanes, uint32_t *lane_of);

#ifdef __cplusplus
}
#endif

#endif
