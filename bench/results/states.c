/* Sorts samples by the conditions under which they were taken, never by their own timing. */
#include "results/results.h"

#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <stdlib.h>

/* Placements differ by a factor of two to five, and readings of one by far less than this. */
static const double STATE_FACTOR = 1.5;
static const double TOLERATED_LOSS = 0.02;

bool latencies_alike(double a_ns, double b_ns)
{
    return !(a_ns > b_ns * STATE_FACTOR || b_ns > a_ns * STATE_FACTOR);
}

const char *sample_disturbance(const json_t *sample)
{
    double tolerated_ns = TOLERATED_LOSS * field_number(sample, "elapsed_ns");
    if (!latencies_alike(field_number(sample, "latency_before_ns"),
                         field_number(sample, "latency_after_ns")))
        return "latency_changed";
    if (field_number(sample, "steal_ns") > tolerated_ns * fmax(field_number(sample, "cores"), 1))
        return "steal";
    if (field_number(sample, "throttled_ns") > tolerated_ns)
        return "throttled";
    return NULL;
}

/* NAN where it does not matter: no line crosses cores in a run on one. */
static double relevant_latency(const json_t *sample)
{
    double latency = field_number(sample, "latency_ns");
    return field_number(sample, "cores") == 1 || !(latency > 0) ? NAN : latency;
}

static size_t collect_latencies(const results *r, double **latencies)
{
    const char *kind;
    json_t *samples;
    size_t count = 0;
    json_object_foreach (r->samples, kind, samples)
        count += json_array_size(samples);
    *latencies = allocate(count, sizeof **latencies);

    count = 0;
    json_object_foreach (r->samples, kind, samples) {
        for (size_t i = 0; i < json_array_size(samples); i++) {
            const json_t *sample = json_array_get(samples, i);
            if (!sample_disturbance(sample) && !isnan(relevant_latency(sample)))
                (*latencies)[count++] = relevant_latency(sample);
        }
    }
    stats_sort(*latencies, count);
    return count;
}

/* The middle of the fullest span whose ends are alike. */
static double densest(const double *sorted, size_t count)
{
    size_t best_start = 0;
    size_t best_length = 0;
    for (size_t start = 0, end = 0; start < count; start++) {
        while (end < count && latencies_alike(sorted[start], sorted[end]))
            end++;
        if (end - start > best_length) {
            best_start = start;
            best_length = end - start;
        }
    }
    return sorted[best_start + best_length / 2];
}

/* A state is what lies around the densest latency; what lies to either side is split likewise.
 * Splitting at gaps instead would let a few stray readings chain two states together. */
static void split_states(results *r, const double *sorted, size_t count)
{
    if (count == 0)
        return;
    double centre = densest(sorted, count);
    size_t first = 0;
    while (!latencies_alike(sorted[first], centre))
        first++;
    size_t end = first + 1;
    while (end < count && latencies_alike(sorted[end], centre))
        end++;
    r->states[r->state_count++] = (latency_state){stats_median(sorted + first, end - first),
                                                  sorted[first], sorted[end - 1], end - first};
    split_states(r, sorted, first);
    split_states(r, sorted + end, count - end);
}

static int commonest_first(const void *left, const void *right)
{
    const latency_state *a = left;
    const latency_state *b = right;
    if (a->samples != b->samples)
        return a->samples > b->samples ? -1 : 1;
    return a->low_ns < b->low_ns ? -1 : 1;
}

void results_find_states(results *r)
{
    double *latencies = NULL;
    size_t count = collect_latencies(r, &latencies);
    free(r->states);
    r->states = allocate(count + 1, sizeof *r->states);
    r->state_count = 0;
    split_states(r, latencies, count);
    if (r->state_count == 0)
        r->states[r->state_count++] = (latency_state){NAN, NAN, NAN, 0};
    qsort(r->states, (size_t)r->state_count, sizeof *r->states, commonest_first);
    free(latencies);
}

int results_state(const results *r, const json_t *sample)
{
    if (sample_disturbance(sample))
        return SET_ASIDE;
    double latency = relevant_latency(sample);
    for (int i = 0; i < r->state_count; i++)
        if (latency >= r->states[i].low_ns && latency <= r->states[i].high_ns)
            return i;
    return 0;
}
