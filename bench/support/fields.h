/* Members of JSON objects, where a number that is null or absent is NAN. */
#ifndef BENCH_SUPPORT_FIELDS_H
#define BENCH_SUPPORT_FIELDS_H

#include "support/stats.h"

#include <jansson.h>
#include <stdbool.h>

/* `object` may be NULL. */
double field_number(const json_t *object, const char *key);
const char *field_text(const json_t *object, const char *key); /* "" if there is none */
bool field_is(const json_t *object, const char *key, const char *text);

/* The value under `key` and the [low, high] pair under `interval_key`. */
estimate field_estimate(const json_t *object, const char *key, const char *interval_key);

/* A whole number is written without a fraction, and one that is not finite as null. */
json_t *number_or_null(double value);
void field_set_number(json_t *object, const char *key, double value);
void field_set_estimate(json_t *object, const char *key, const char *interval_key, estimate value);

/* The array under `key`, made if there is none. The object owns it. */
json_t *field_array(json_t *object, const char *key);

/* The array's numbers under `key`, one for each object in it. The caller frees them. */
double *field_column(const json_t *objects, const char *key);
double field_median(const json_t *objects, const char *key);

/* Adds `item` to the text under `key`, after a comma if there is some already. */
void field_append_text(json_t *object, const char *key, const char *item);

/* Copies these members (up to NULL), as null where `from` lacks one. */
void field_copy(json_t *to, const json_t *from, const char *const *keys);

/* Adds each value under `tree` that is no object to `flat`, as text, by its path: "cpu.model". */
void field_flatten(json_t *flat, const char *path, const json_t *tree);

#endif
