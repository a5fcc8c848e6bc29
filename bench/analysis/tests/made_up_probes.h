/* Results that were never measured, for testing what is concluded from them. */
#ifndef BENCH_COSTS_TESTS_MADE_UP_PROBES_H
#define BENCH_COSTS_TESTS_MADE_UP_PROBES_H

#include "part.h"

enum { MADE_UP_ROUNDS = 11 };

/* Of a `claims` run on two CPUs of eight, under Linux 6.6, with no samples yet. */
results made_up_results(void);

/* `members` is JSON text, and overrides the defaults: one core, and no kernel switch. */
void add_probe_sample(results *r, const char *operation, const char *implementation, int round,
                      double value, const char *members);

/* A sample for each round, evenly from 1 - spread to 1 + spread times `median`. */
void add_probe(results *r, const char *operation, const char *implementation, double median,
               double spread, const char *members);

/* Analyses them with every part, and frees them. */
json_t *summary_of(results *r);

/* NULL if the section has no row with that id. */
const json_t *row_with_id(const json_t *summary, const char *section, const char *id);

#endif
