#include "costs/samples.h"

#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <stdlib.h>

static json_t *object_under(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

probe_samples probe_samples_index(const results *r)
{
    probe_samples all = {r, json_object()};
    size_t i;
    json_t *sample;
    json_array_foreach (results_samples(r, "probe"), i, sample) {
        if (results_state(r, sample) == SET_ASIDE)
            continue;
        json_t *operation = object_under(all.index, field_text(sample, "operation"));
        char *round = format_text("%.0f", field_number(sample, "round"));
        json_object_set(object_under(operation, field_text(sample, "implementation")), round,
                        sample);
        free(round);
    }
    return all;
}

void probe_samples_free(probe_samples *all)
{
    json_decref(all->index);
}

series series_in_state(const probe_samples *all, const char *operation, const char *implementation,
                       int state)
{
    json_t *rounds = json_object_get(json_object_get(all->index, operation), implementation);
    return (series){all->results, rounds, state};
}

int probe_lead_state(const probe_samples *all, const char *operation)
{
    int lead = 0;
    size_t lead_score = 0;
    for (int state = 0; state < all->results->state_count; state++) {
        size_t score = 0;
        const char *implementation;
        json_t *rounds;
        json_object_foreach (json_object_get(all->index, operation), implementation, rounds) {
            size_t count = series_count((series){all->results, rounds, state});
            score += count < ENOUGH_SAMPLES ? count : ENOUGH_SAMPLES;
        }
        if (score > lead_score) {
            lead = state;
            lead_score = score;
        }
    }
    return lead;
}

series series_of(const probe_samples *all, const char *operation, const char *implementation)
{
    return series_in_state(all, operation, implementation, probe_lead_state(all, operation));
}

/* NULL if the round is missing, or fell in another state. */
static json_t *sample_of_round(series s, const char *round)
{
    json_t *sample = json_object_get(s.rounds, round);
    return sample && results_state(s.results, sample) == s.state ? sample : NULL;
}

json_t *series_samples(series s)
{
    json_t *samples = json_array();
    const char *round;
    json_t *sample;
    json_object_foreach (s.rounds, round, sample)
        if (sample_of_round(s, round))
            json_array_append(samples, sample);
    return samples;
}

size_t series_count(series s)
{
    json_t *samples = series_samples(s);
    size_t count = json_array_size(samples);
    json_decref(samples);
    return count;
}

/* A value for each round of `order`, NAN where `s` has none. The caller frees them. */
static double *values_by_round(series s, series order, const char *key)
{
    double *values = allocate(json_object_size(order.rounds), sizeof *values);
    size_t count = 0;
    const char *round;
    json_t *unused;
    json_object_foreach (order.rounds, round, unused)
        values[count++] = field_number(sample_of_round(s, round), key);
    return values;
}

double series_median(series s, const char *key)
{
    double *values = values_by_round(s, s, key);
    double median = stats_median(values, json_object_size(s.rounds));
    free(values);
    return median;
}

estimate series_estimate(series s, const char *key)
{
    double *values = values_by_round(s, s, key);
    estimate median = stats_median_estimate(values, json_object_size(s.rounds));
    free(values);
    return median;
}

static bool crosses_cores(series s)
{
    return series_median(s, "cores") > 1;
}

estimate series_ratio(series a, series b, const char *key)
{
    if (crosses_cores(a) && crosses_cores(b))
        b.state = a.state;
    double *above = values_by_round(a, a, key);
    double *below = values_by_round(b, a, key);
    estimate ratio = stats_paired_ratio(above, below, json_object_size(a.rounds));
    free(above);
    free(below);
    return ratio;
}
