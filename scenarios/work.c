#include "work.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

#include "dag/dag.h"
#include "recording.h"

/* Quantiles of the density x^-1.5 on [1/k, k], the power law whose mean is 1. */
void work_fill_sizes(const struct graph_params *params, uint64_t sizes[WORK_SIZES])
{
    double root = sqrt(fmax(params->shape.imbalance, 1));
    for (size_t i = 0; i < WORK_SIZES; i++) {
        double from = root + (1 / root - root) * (double)i / WORK_SIZES;
        double to = root + (1 / root - root) * (double)(i + 1) / WORK_SIZES;
        sizes[i] = (uint64_t)llround((double)params->iterations / (from * to));
    }
}

uint64_t work_width(const struct graph_params *params)
{
    return params->shape.width * params->cores;
}

void *work_create_graph(size_t size, const struct graph_params *params, struct failure *failure)
{
    struct work *work = graph_alloc(1, size, failure);
    if (!work)
        return NULL;
    const struct shape *shape = &params->shape;
    work->plain =
        shape->imbalance <= 1 && !shape->working_set && !params->predict && !params->recording;
    work->iterations = params->iterations;
    work->added = params->added_iterations;
    work->tasks = work_width(params);
    work->length = params->length;
    work->params = params;
    work_fill_sizes(params, work->sizes);

    size_t lines = (shape->working_set + CACHE_LINE - 1) / CACHE_LINE;
    work->memory_stride = lines * CACHE_LINE / sizeof *work->memory;
    /* A prediction touches no memory, but must refuse what a run would. */
    bool fits = lines * CACHE_LINE <= GRAPH_MAX_BYTES / work->tasks;
    work->memory =
        graph_alloc(work->tasks, params->predict && fits ? 0 : lines * CACHE_LINE, failure);
    if (!work->memory) {
        free(work);
        return NULL;
    }
    return work;
}

void work_destroy_graph(void *graph)
{
    struct work *work = graph;
    free(work->memory);
    free(work);
}

uint64_t work_size(const struct work *work, size_t task, uint64_t step)
{
    return work->sizes[work_hash(work->params->seed + step * work->tasks + task) >> 56];
}

static uint64_t compute(const struct work *work, size_t task, uint64_t input, uint64_t iterations,
                        bool touch)
{
    size_t bytes = work->params->shape.working_set;
    if (touch && bytes)
        kernel_touch(work->memory + task * work->memory_stride, bytes);
    return kernel_run(input, iterations);
}

uint64_t work_with_options(const struct work *work, size_t task, uint64_t step, uint64_t input,
                           uint64_t iterations, bool touch)
{
    if (work->params->predict)
        return kernel_predict(input, iterations);
    if (!work->params->recording)
        return compute(work, task, input, iterations, touch);

    struct work_span span = {.cpu = sched_getcpu(), .task = (uint32_t)task, .step = step};
    span.start_ns = clock_ns();
    uint64_t output = compute(work, task, input, iterations, touch);
    span.end_ns = clock_ns();
    recording_add(work->params->recording, span);
    return output;
}

double work_greedy(const struct work *work, size_t tasks, struct dag_edges *edges, uint64_t laps,
                   double (*size)(const void *work, uint32_t task, uint64_t lap))
{
    struct dag dag;
    if (!dag_create(&dag, tasks, edges, &(struct failure){0}))
        return 0;
    struct dag_timing timing = {&dag, laps, size, work};
    double efficiency = dag_greedy_efficiency(timing, work->params->cores);
    dag_destroy(&dag);
    return efficiency;
}

static double size_in_joined_step(const void *arg, uint32_t task, uint64_t step)
{
    const struct work *work = arg;
    return task < work->tasks ? (double)work_size(work, task, step) : 0;
}

static double greedy_when_joined(const struct work *work)
{
    struct dag_edges edges = {0};
    for (size_t task = 0; task < work->tasks; task++) {
        dag_connect(&edges, task, work->tasks);
        dag_connect(&edges, work->tasks, task);
    }
    return work_greedy(work, work->tasks + 1, &edges, work->length, size_in_joined_step);
}

/* A joined step takes at least its longest task, and at least an equal share of all. */
static void finish(const struct work *work, bool joined, struct outcome *outcome)
{
    outcome->segments = work->length * work->tasks;
    outcome->mean_iterations = (double)work->iterations;
    outcome->ceiling = 1;
    if (!work->params->predict || work->params->shape.imbalance <= 1)
        return;
    double cores = (double)work->params->cores;
    double total = 0;
    double least_time = 0;
    for (uint64_t step = 0; step < work->length; step++) {
        uint64_t sum = 0;
        uint64_t longest = 0;
        for (size_t task = 0; task < work->tasks; task++) {
            uint64_t size = work_size(work, task, step);
            sum += size;
            longest = size > longest ? size : longest;
        }
        total += (double)sum;
        least_time += fmax((double)longest, (double)sum / cores);
    }
    outcome->mean_iterations = total / (double)outcome->segments;
    outcome->ceiling = joined && total > 0 ? total / (cores * least_time) : 1;
    outcome->greedy = joined ? greedy_when_joined(work) : 0;
}

void work_finish(const struct work *work, struct outcome *outcome)
{
    finish(work, false, outcome);
}

void work_finish_joined(const struct work *work, struct outcome *outcome)
{
    finish(work, true, outcome);
}
