/* Taskflow's dump draws the tasks of a subflow or a module as a cluster. It leaves out that they
 * start only once the task that holds them may, and that a module ends after them. */
#ifndef BENCH_GRAPHS_TASKFLOW_H
#define BENCH_GRAPHS_TASKFLOW_H

#include "graphs/draft.h"

#include <cgraph.h>

/* Adds those edges to the graph. */
void taskflow_complete(struct draft *draft, Agraph_t *graph);

#endif
