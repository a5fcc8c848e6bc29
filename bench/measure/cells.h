/* The graphs, worker counts and grains of a sweep, and the executors that run each. */
#ifndef BENCH_MEASURE_CELLS_H
#define BENCH_MEASURE_CELLS_H

#include "measure/choice.h"
#include "results/sample.h"

/* One graph, worker count and grain. */
typedef struct cell {
    const struct scenario *scenario;
    struct graph_params params; /* all but the length and the iterations */
    graph_id graph;
    entrant_list entrants;
} cell;

/* Those of one graph are neighbours, by rising grain. */
typedef LIST(cell) cell_list;

/* Notes in `record` what they hold and what was left out. Ends with status 2 on options that
 * cannot be met. */
cell_list cells_for(const options *o, const cores *c, const struct catalog *catalog,
                    json_t *record);

/* How long a graph of this length, or the shortest, takes on the cell's cores with no overhead. */
double cell_work_ns(const cell *c, uint64_t length);
double cell_shortest_ns(const cell *c);

#endif
