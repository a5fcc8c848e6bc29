/* What the measurements of a real program say, in sentences. */
#ifndef BENCH_WORKLOADS_WORDS_H
#define BENCH_WORKLOADS_WORDS_H

#include <jansson.h>
#include <stdbool.h>

/* A prediction that is off by more than this share gets an explanation. */
#define LARGE_ERROR 0.15

bool is_control(const json_t *series);

/* The series' point with the highest speed-up, or NULL. */
const json_t *best_point(const json_t *series);

/* Why a series' point is far from its prediction. `model` is the curve that gave c. */
json_t *explain_error(const json_t *series, const json_t *point, const json_t *model);

/* The sentences that answer for an entry of `workloads`. The first is the headline. */
json_t *answer_for(const json_t *workload);

#endif
