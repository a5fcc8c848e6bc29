/* The record of the machine and the build: machine.json, as docs/results.md describes it. */
#ifndef BENCH_MEASURE_MACHINE_H
#define BENCH_MEASURE_MACHINE_H

#include "support/cores.h"

#include <jansson.h>

/* All but the command line and the plan. It watches the load for a tenth of a second. */
json_t *machine_record(const cores *c);

#endif
