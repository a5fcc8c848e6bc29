/* The part that times single operations, for `costs` and for `claims`. */
#ifndef BENCH_COSTS_COSTS_H
#define BENCH_COSTS_COSTS_H

#include "part.h"

extern const part probe_part;
extern const command costs_command;

/* Its hooks that read results. */
void costs_analyse(const results *r, json_t *summary);
void costs_print(const json_t *summary, FILE *out);

#endif
