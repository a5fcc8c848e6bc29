/* A synthetic segment: how long it is, and what it computes. */
#ifndef SCENARIOS_WORK_H
#define SCENARIOS_WORK_H

#include "kernel.h"
#include "scenario.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WORK_SIZES 256

/* Constant while a graph runs. */
struct work {
    bool plain;          /* even sizes, and nothing to do but the kernel */
    uint64_t iterations; /* of a mean segment */
    uint64_t added;
    size_t tasks;    /* the graph's width */
    uint64_t length; /* its steps */
    const struct graph_params *params;
    uint64_t *memory; /* the tasks' working sets */
    size_t memory_stride;
    uint64_t sizes[WORK_SIZES];
};

/* The lengths, in kernel iterations, that a segment draws from. */
void work_fill_sizes(const struct graph_params *params, uint64_t sizes[WORK_SIZES]);

/* A zeroed graph of `size` bytes whose first member is its struct work. */
void *work_create_graph(size_t size, const struct graph_params *params, struct failure *failure);
void work_destroy_graph(void *graph);

/* Width times cores: scenario.segments_per_length for most graphs. */
uint64_t work_width(const struct graph_params *params);

/* The kernel iterations of one segment, without the added ones. */
uint64_t work_size(const struct work *work, size_t task, uint64_t step);

/* The kernel with all options; `touch` says whether to visit the working set. */
uint64_t work_with_options(const struct work *work, size_t task, uint64_t step, uint64_t input,
                           uint64_t iterations, bool touch);

/* Fills in the segments and the mean size of a graph that has a segment for each task
 * and step, and a ceiling of 1. */
void work_finish(const struct work *work, struct outcome *outcome);

/* Likewise, with the ceiling of a graph whose every step is joined before the next. */
void work_finish_joined(const struct work *work, struct outcome *outcome);

/* outcome.greedy of a graph that is code, from the edges of one lap, which it frees. It is 0 if
 * the graph is too large for that. */
struct dag_edges;
double work_greedy(const struct work *work, size_t tasks, struct dag_edges *edges, uint64_t laps,
                   double (*size)(const void *work, uint32_t task, uint64_t lap));

/* The kernel is linear; this keeps errors in a sum of outputs from cancelling. */
static inline uint64_t work_scramble(uint64_t value)
{
    return value ^ (value >> 32);
}

/* Its high bits are as good as random. */
static inline uint64_t work_hash(uint64_t value)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    return work_scramble(value * golden) * golden;
}

/* One whole segment. No two segments of one task may run at once. */
static inline uint64_t work_segment(const struct work *work, size_t task, uint64_t step,
                                    uint64_t input)
{
    if (__builtin_expect(work->plain, 1))
        return work_scramble(kernel_run(input, work->iterations + work->added));
    uint64_t iterations = work_size(work, task, step) + work->added;
    return work_scramble(work_with_options(work, task, step, input, iterations, true));
}

#ifdef __cplusplus
}
#endif

#endif
