/* What the measurements of a real program say, in sentences. */
#ifndef BENCH_WORKLOADS_WORDS_H
#define BENCH_WORKLOADS_WORDS_H

#include <jansson.h>
#include <stdbool.h>

/* A prediction that is off by more than this share gets an explanation. */
#define LARGE_ERROR 0.15

struct program {
    const char *scenario, *model;
    const char *unit, *piece; /* a point's size counts units in a piece */
    const char *control, *control_model;
    const char *why_faster, *why_slower; /* how its graph differs from the model's, either way */
};

bool is_control(const json_t *series);

/* The series' point with the highest speed-up, or NULL. */
const json_t *best_point(const json_t *series);

/* Appends to `*text` why a series' point is far from its prediction. `model` is the curve that
 * gave c. */
void explain_error(char **text, const struct program *program, const json_t *series,
                   const json_t *point, const json_t *model);

/* The sentences that answer for an entry of `workloads`. The first is the headline. */
json_t *answer_for(const json_t *workload);

#endif
