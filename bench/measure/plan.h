/* What a sweep will measure. It follows from the options and the cores alone, never from a
 * timing, so that a resumed run makes the same plan. */
#ifndef BENCH_MEASURE_PLAN_H
#define BENCH_MEASURE_PLAN_H

#include "cli/options.h"
#include "measure/catalog.h"
#include "support/cores.h"

/* An executor, under the name that its samples get. */
typedef struct entrant {
    const struct catalog_entry *entry;
    const char *name;
} entrant;

/* One graph, worker count and grain. Each round measures it once, as a block. */
typedef struct cell {
    const struct scenario *scenario;
    struct graph_params params; /* all but the length and the iterations */
    json_t *identity;           /* scenario, shape, variant, workers, cores and grain_ns */
    int workers;
    entrant *entrants;
    size_t entrant_count;
} cell;

typedef struct sweep_plan {
    cell *cells; /* those of one graph are neighbours, by rising grain */
    size_t cell_count;
    int rounds;
    double sample_ns;
    json_t *record; /* for machine.json */
} sweep_plan;

/* Ends with status 2 on options that cannot be met. The plan lasts as long as the program. */
void plan_sweep(sweep_plan *plan, const options *o, const cores *c, const struct catalog *catalog);

/* How long a graph of this length takes on the cell's cores with no overhead. */
double cell_work_ns(const cell *c, uint64_t length);

/* "fibers", "peer" or "baseline". */
const char *executor_role(const struct catalog_entry *entry);

#endif
