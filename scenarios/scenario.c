#include "scenario.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void describe(struct failure *failure, bool bad_input, const char *format, va_list args)
{
    failure->bad_input = bad_input;
    (void)vsnprintf(failure->text, sizeof failure->text, format, args);
}

bool fail_run(struct failure *failure, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    describe(failure, false, format, args);
    va_end(args);
    return false;
}

bool fail_input(struct failure *failure, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    describe(failure, true, format, args);
    va_end(args);
    return false;
}

const struct scenario *scenario_find(const char *name)
{
    for (const struct scenario *const *row = scenarios; *row; row++)
        if (strcmp((*row)->name, name) == 0)
            return *row;
    return NULL;
}

struct shape scenario_shape(const struct scenario *scenario, struct shape asked)
{
    struct shape shape = scenario->defaults;
    if (shape.width && asked.width)
        shape.width = asked.width;
    if (shape.buffer && asked.buffer)
        shape.buffer = asked.buffer;
    if (shape.imbalance > 0 && asked.imbalance > 0)
        shape.imbalance = asked.imbalance;
    if (!scenario->workload && !scenario->from_file)
        shape.working_set = asked.working_set;
    return shape;
}

static bool in_range(const char *what, double value, double least, double most,
                     struct failure *failure)
{
    return (value >= least && value <= most) ||
           fail_input(failure, "%s is %.15g, but must be from %.15g to %.15g", what, value, least,
                      most);
}

bool scenario_params(const struct scenario *scenario, const struct graph_params *asked,
                     struct graph_params *params, struct failure *failure)
{
    const struct shape *shape = &asked->shape;
    *params = *asked;
    params->shape = scenario_shape(scenario, *shape);
    if (scenario->workload)
        params->length = 0;
    return in_range("the number of cores", (double)asked->cores, 1, GRAPH_MAX_CORES, failure) &&
           in_range("the width", (double)shape->width, 0, SHAPE_MAX_WIDTH, failure) &&
           in_range("the buffer", (double)shape->buffer, 0, SHAPE_MAX_BUFFER, failure) &&
           in_range("the working set", (double)shape->working_set, 0, SHAPE_MAX_WORKING_SET,
                    failure) &&
           (shape->imbalance == 0 ||
            in_range("the imbalance", shape->imbalance, 1, SHAPE_MAX_IMBALANCE, failure)) &&
           (scenario->workload ||
            in_range("the length", (double)asked->length, 1, GRAPH_MAX_LENGTH, failure));
}

bool scenario_expect(const struct scenario *scenario, const struct graph_params *params,
                     struct outcome *outcome, struct failure *failure)
{
    struct graph_params plain;
    if (!scenario_params(scenario, params, &plain, failure))
        return false;
    plain.predict = true;
    plain.output = NULL;
    plain.recording = NULL;
    void *graph = scenario->create(&plain, failure);
    if (!graph)
        return false;
    scenario->run_serial(graph);
    *outcome = (struct outcome){0};
    bool ok = scenario->finish(graph, outcome, failure);
    scenario->destroy(graph);
    if (!(outcome->greedy > 0))
        outcome->greedy = outcome->ceiling;
    return ok;
}

void *graph_alloc(size_t count, size_t size, struct failure *failure)
{
    if (size > 0 && count > GRAPH_MAX_BYTES / size) {
        fail_input(failure, "the graph needs more than %zu GiB: lower its width or working set",
                   GRAPH_MAX_BYTES >> 30);
        return NULL;
    }
    size_t bytes = (count * size / CACHE_LINE + 1) * CACHE_LINE;
    void *memory = aligned_alloc(CACHE_LINE, bytes);
    if (!memory) {
        fail_run(failure, "no memory for %zu bytes of the graph", bytes);
        return NULL;
    }
    /* Unlike memset, this cannot become a calloc that leaves the pages untouched. */
    explicit_bzero(memory, bytes);
    return memory;
}
