/* Sorts samples by the conditions under which they were taken, never by their own timing. */
#include "results/results.h"

#include "support/fail.h"
#include "support/stats.h"

#include <math.h>
#include <stdlib.h>

/* Placements differ by a factor of two to five, and readings of one by far less than this. */
static const double STATE_FACTOR = 1.5;
static const double TOLERATED_LOSS = 0.02;

bool latencies_alike(double a_ns, double b_ns)
{
    return !(a_ns > b_ns * STATE_FACTOR || b_ns > a_ns * STATE_FACTOR);
}

disturbance sample_disturbance(const sample *s)
{
    const sample_conditions *c = &s->conditions;
    double tolerated_ns = TOLERATED_LOSS * c->elapsed_ns;
    if (!latencies_alike(c->latency_before_ns, c->latency_after_ns))
        return LATENCY_CHANGED;
    if (c->steal_ns > tolerated_ns * fmax((double)s->graph.cores, 1))
        return STEAL;
    return c->throttled_ns > tolerated_ns ? THROTTLED : UNDISTURBED;
}

/* NAN where it does not matter: no line crosses cores in a run on one. */
static double relevant_latency(const sample *s)
{
    return s->graph.cores == 1 || !(s->conditions.latency_ns > 0) ? NAN : s->conditions.latency_ns;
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
    double *latencies = allocate(r->count, sizeof *latencies);
    size_t count = 0;
    for (size_t i = 0; i < r->count; i++)
        if (!sample_disturbance(&r->samples[i]) && !isnan(relevant_latency(&r->samples[i])))
            latencies[count++] = relevant_latency(&r->samples[i]);
    stats_sort(latencies, count);
    free(r->states);
    r->states = allocate(count + 1, sizeof *r->states);
    r->state_count = 0;
    split_states(r, latencies, count);
    if (r->state_count == 0)
        r->states[r->state_count++] = (latency_state){NAN, NAN, NAN, 0};
    qsort(r->states, (size_t)r->state_count, sizeof *r->states, commonest_first);
    free(latencies);
}

int results_state(const results *r, const sample *s)
{
    if (sample_disturbance(s))
        return SET_ASIDE;
    double latency = relevant_latency(s);
    for (int i = 0; i < r->state_count; i++)
        if (latency >= r->states[i].low_ns && latency <= r->states[i].high_ns)
            return i;
    return 0;
}
