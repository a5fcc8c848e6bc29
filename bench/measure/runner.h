/* The programs that take sweep samples, seen from the harness. */
#ifndef BENCH_MEASURE_RUNNER_H
#define BENCH_MEASURE_RUNNER_H

#include "measure/catalog.h"
#include "runner/sample.h"

/* The executors of this installation, loaded when first asked for. */
const struct catalog *runner_catalog(void);

/* Takes one sample in a child that is confined to the request's CPUs, beside `busy` spinning
 * processes. If that fails, `failure` has a text that can follow the sample's name. */
bool runner_take(const struct sample_request *request, const struct catalog_entry *entry,
                 double limit_s, int busy, struct sample_reply *reply, struct failure *failure);

#endif
