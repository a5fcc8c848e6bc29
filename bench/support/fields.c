#include "support/fields.h"

#include "support/fail.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double number_or_nan(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double field_number(const json_t *object, const char *key)
{
    return number_or_nan(json_object_get(object, key));
}

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool field_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(field_text(object, key), text) == 0;
}

estimate field_estimate(const json_t *object, const char *key, const char *interval_key)
{
    const json_t *interval = json_object_get(object, interval_key);
    return (estimate){field_number(object, key), number_or_nan(json_array_get(interval, 0)),
                      number_or_nan(json_array_get(interval, 1))};
}

json_t *number_or_null(double value)
{
    if (!isfinite(value))
        return json_null();
    if (value == floor(value) && fabs(value) < 0x1p53)
        return json_integer((json_int_t)value);
    return json_real(value);
}

void field_set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, number_or_null(value));
}

void field_set_estimate(json_t *object, const char *key, const char *interval_key, estimate value)
{
    field_set_number(object, key, value.value);
    json_t *interval = json_null();
    if (isfinite(value.low) && isfinite(value.high))
        interval = json_pack("[oo]", number_or_null(value.low), number_or_null(value.high));
    json_object_set_new(object, interval_key, interval);
}

json_t *field_array(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

double *field_column(const json_t *objects, const char *key)
{
    double *column = allocate(json_array_size(objects), sizeof *column);
    for (size_t i = 0; i < json_array_size(objects); i++)
        column[i] = field_number(json_array_get(objects, i), key);
    return column;
}

double field_median(const json_t *objects, const char *key)
{
    double *column = field_column(objects, key);
    double median = stats_median(column, json_array_size(objects));
    free(column);
    return median;
}

void field_append_text(json_t *object, const char *key, const char *item)
{
    const char *before = field_text(object, key);
    json_object_set_new(object, key, json_sprintf("%s%s%s", before, *before ? ", " : "", item));
}

void field_copy(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++) {
        json_t *value = json_object_get(from, *keys);
        json_object_set(to, *keys, value ? value : json_null());
    }
}

void field_flatten(json_t *flat, const char *path, const json_t *tree)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)tree, key, value) {
        char *longer = format_text("%s%s%s", path, *path ? "." : "", key);
        field_flatten(flat, longer, value);
        free(longer);
    }
    if (json_is_string(tree)) {
        json_object_set(flat, path, (json_t *)tree);
    } else if (tree && !json_is_object(tree) && !json_is_null(tree)) {
        char *text = json_dumps(tree, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_REAL_PRECISION(9));
        json_object_set_new(flat, path, json_string(text));
        free(text);
    }
}
