#include "analysis/series.h"

#include <string.h>

typedef struct row {
    const sample *sample;
    int state;
} row;

static bool is_ours(const sample *s)
{
    return strncmp(s->implementation, "weft", strlen("weft")) == 0;
}

static int series_order(const row *a, const row *b)
{
    int order = strcmp(a->sample->operation, b->sample->operation);
    order = order ? order : is_ours(b->sample) - is_ours(a->sample);
    order = order ? order : strcmp(a->sample->implementation, b->sample->implementation);
    return order ? order : a->state - b->state;
}

static int row_order(const void *left, const void *right)
{
    const sample *a = ((const row *)left)->sample;
    const sample *b = ((const row *)right)->sample;
    int order = series_order(left, right);
    order = order ? order : (a->round > b->round) - (a->round < b->round);
    return order ? order : (a->value > b->value) - (a->value < b->value);
}

probe_index probe_index_make(const results *r)
{
    row *rows = allocate(r->count, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < r->count; i++)
        if (r->samples[i].kind == SAMPLE_PROBE && !sample_disturbance(&r->samples[i]))
            rows[count++] = (row){&r->samples[i], results_state(r, &r->samples[i])};
    qsort(rows, count, sizeof *rows, row_order);

    probe_index probes = {.state_count = r->state_count};
    for (size_t i = 0; i < count;) {
        const row *first = &rows[i];
        series s = {first->sample->operation, first->sample->implementation, first->state, {0}};
        for (; i < count && series_order(first, &rows[i]) == 0; i++)
            APPEND(s.samples, rows[i].sample);
        APPEND(probes.all, s);
    }
    free(rows);
    return probes;
}

void probe_index_free(probe_index *probes)
{
    FOR_EACH (s, probes->all)
        free(s->samples.items);
    free(probes->all.items);
}

series series_in_state(const probe_index *probes, const char *operation, const char *implementation,
                       int state)
{
    FOR_EACH (s, probes->all)
        if (s->state == state && strcmp(s->operation, operation) == 0 &&
            strcmp(s->implementation, implementation) == 0)
            return *s;
    return (series){operation, implementation, state, {0}};
}

int probe_lead_state(const probe_index *probes, const char *operation)
{
    size_t *scores = allocate((size_t)probes->state_count, sizeof *scores);
    FOR_EACH (s, probes->all)
        if (strcmp(s->operation, operation) == 0)
            scores[s->state] +=
                s->samples.count < ENOUGH_SAMPLES ? s->samples.count : ENOUGH_SAMPLES;
    int lead = 0;
    for (int state = 1; state < probes->state_count; state++)
        lead = scores[state] > scores[lead] ? state : lead;
    free(scores);
    return lead;
}

series series_of(const probe_index *probes, const char *operation, const char *implementation)
{
    return series_in_state(probes, operation, implementation, probe_lead_state(probes, operation));
}

double *series_values(series s, size_t member)
{
    double *values = allocate(s.samples.count, sizeof *values);
    for (size_t i = 0; i < s.samples.count; i++)
        memcpy(&values[i], (const char *)s.samples.items[i] + member, sizeof *values);
    return values;
}

double series_median(series s, size_t member)
{
    double *values = series_values(s, member);
    double median = stats_median(values, s.samples.count);
    free(values);
    return median;
}

estimate series_estimate(series s, size_t member)
{
    double *values = series_values(s, member);
    estimate median = stats_median_estimate(values, s.samples.count);
    free(values);
    return median;
}

long series_cores(series s)
{
    return s.samples.count ? s.samples.items[0]->graph.cores : 0;
}

estimate series_ratio(series a, series b, size_t member, size_t *pairs)
{
    double *above = series_values(a, member);
    double *below = series_values(b, member);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.samples.count && j < b.samples.count;) {
        long ahead = a.samples.items[i]->round - b.samples.items[j]->round;
        if (ahead == 0) {
            above[count] = above[i];
            below[count++] = below[j];
        }
        i += ahead <= 0;
        j += ahead >= 0;
    }
    estimate quotient = stats_paired_ratio(above, below, count);
    free(above);
    free(below);
    if (pairs)
        *pairs = count;
    return quotient;
}
