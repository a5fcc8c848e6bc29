/* Which scenarios, executors and worker counts a sweep takes, by name or by default.
 * An unknown name ends the program with status 2 and the valid choices. */
#ifndef BENCH_MEASURE_CHOICE_H
#define BENCH_MEASURE_CHOICE_H

#include "measure/plan.h"

/* Ends with NULL. The caller frees the array. */
const struct scenario **choose_scenarios(const options *o);

/* Fills `out`, which has room for the catalog and one more, with the executors that can run the
 * scenario, and adds the others to `not_run` with the reason. Returns how many can. */
size_t choose_entrants(entrant *out, const struct scenario *scenario, const options *o,
                       const struct catalog *catalog, json_t *not_run);

/* Ascending by default, else as typed. The caller frees the items. */
int_list choose_workers(const options *o, int core_count);

#endif
