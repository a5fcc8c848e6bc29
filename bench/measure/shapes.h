/* The shapes that the options ask for. */
#ifndef BENCH_MEASURE_SHAPES_H
#define BENCH_MEASURE_SHAPES_H

#include "measure/options.h"
#include "scenario.h"

#include <jansson.h>

#define MAX_SHAPES 64

typedef struct shape_list {
    size_t count;
    bool by_default; /* those after the first were not asked for */
    struct shape items[MAX_SHAPES];
} shape_list;

/* The base shape, from the first value of each option, and one more for each further value that
 * changes this scenario. A whole sweep with no such option has equal and uneven tasks. */
void shapes_of(shape_list *out, const struct scenario *scenario, const options *o);

/* Ends with status 2 if a shape option means nothing to any of the scenarios (up to NULL). */
void shapes_check_options(const struct scenario *const *chosen, const options *o);

/* A sample's `shape` and `variant`. */
json_t *shape_members(struct shape shape, int busy);
const char *shape_variant(const struct scenario *scenario, struct shape shape, int busy);

#endif
