#include "support/fields.h"

#include <math.h>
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
