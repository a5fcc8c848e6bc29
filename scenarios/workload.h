/* The real workloads, and the small things that they share. */
#ifndef SCENARIOS_WORKLOAD_H
#define SCENARIOS_WORKLOAD_H

#include <stdio.h>

#include "kernel.h"
#include "scenario.h"

extern const struct scenario flac_scenario, flac_frames_scenario, dither_scenario;

/* `low` wins if the bounds cross. */
static inline uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
    value = value > high ? high : value;
    return value < low ? low : value;
}

static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Frames or rows in a sweep's graph. A warm-up has a length, and need only use every lane. */
static inline size_t sweep_length(const struct graph_params *params, size_t count, size_t lanes)
{
    return params->length > 0 ? clamp(count / 4, lanes, count) : count;
}

static inline uint64_t digest_add(uint64_t digest, uint64_t value)
{
    digest = (digest ^ value) * 0x9e3779b97f4a7c15U;
    return digest ^ digest >> 29;
}

/* Ends a segment with the uncounted work of --add-cost. */
static inline void add_cost(const struct graph_params *params)
{
    if (params->added_iterations)
        kernel_run(0, params->added_iterations);
}

static inline void add_metric(struct outcome *outcome, const char *name, double value)
{
    struct metric *metric = &outcome->metrics[outcome->metric_count++];
    (void)snprintf(metric->name, sizeof metric->name, "%s", name);
    metric->value = value;
}

#endif
