/* Which scenarios, executors and worker counts a sweep takes, by name or by default.
 * An unknown name ends the program with status 2 and the valid choices. */
#ifndef BENCH_MEASURE_CHOICE_H
#define BENCH_MEASURE_CHOICE_H

#include "measure/catalog.h"
#include "measure/options.h"
#include "support/cores.h"
#include "support/list.h"

/* How much of a default sweep an executor gets. One that the user names is central. */
typedef enum standing {
    CENTRAL,     /* the answer is about it */
    BESIDE,      /* it is shown for comparison */
    SLOW_STARTER /* likewise, and each of its samples costs as much as dozens of others */
} standing;

/* An executor, under the name that its samples get. */
typedef struct entrant {
    const struct catalog_entry *entry;
    const char *name;
    standing standing;
    bool in_reserve; /* at this grain it is measured only if a 90% crossing may lie there */
} entrant;

typedef LIST(entrant) entrant_list;

/* Ends with NULL. The caller frees the array. */
const struct scenario **choose_scenarios(const options *o);

/* The executors that run the scenario. Adds those that cannot to `not_run`, with the reason. */
entrant_list choose_entrants(const struct scenario *scenario, const options *o,
                             const struct catalog *catalog, json_t *not_run);

/* Ascending by default, else as typed. The caller frees the items. */
int_list choose_workers(const options *o, const cores *c);

/* "fibers", "peer" or "baseline". */
const char *executor_role(const struct catalog_entry *entry);

#endif
