/* Graphs after the patterns of Task Bench (Slaughter et al., SC 2020): steps of equal width, in
 * which each task waits for the one above it and for some others of the step before. */
#include "run.h"

#define MOST_NEIGHBOURS 8
#define LEAST_STEPS 16

struct pattern {
    /* The steps after which it repeats. */
    long (*period)(long width);
    /* Lists the other columns that a task waits for. Those off the edge are ignored. */
    int (*neighbours)(long step, long column, long width, long found[MOST_NEIGHBOURS]);
};

static bool ever_waits_for(const struct pattern *pattern, long width, long column, long other)
{
    long found[MOST_NEIGHBOURS];
    for (long step = 0; step < pattern->period(width); step++)
        for (int i = pattern->neighbours(step, column, width, found); i-- > 0;)
            if (found[i] == other)
                return true;
    return false;
}

/* A lap is two periods. So where the pattern also has an edge the other way round, no column
 * can get a lap ahead of one that reads it. Elsewhere an added edge holds it back. */
static long lap_steps(const struct pattern *pattern, const struct graph_params *params)
{
    return 2 * pattern->period((long)work_width(params));
}

static bool wire(const struct pattern *pattern, const struct graph_params *params, struct dag *dag,
                 struct failure *failure)
{
    long width = (long)work_width(params);
    long steps = lap_steps(pattern, params);
    struct dag_edges edges = {.overflowed = width * steps > DAG_MAX_TASKS};
    for (long task = 0; task < width * steps && !edges.overflowed; task++) {
        long step = task / width, column = task % width, found[MOST_NEIGHBOURS];
        long above = (step + steps - 1) % steps * width;
        dag_connect(&edges, above + column, task);
        for (int i = pattern->neighbours(step % (steps / 2), column, width, found); i-- > 0;) {
            if (found[i] < 0 || found[i] >= width)
                continue;
            dag_connect(&edges, above + found[i], task);
            if (!ever_waits_for(pattern, width, found[i], column))
                dag_connect(&edges, task, above + found[i]);
        }
    }
    if (!dag_create(dag, width * steps, &edges, failure))
        return false;
    dag->columns = (uint32_t)width;
    return true;
}

/* Defines ID_scenario from the functions ID_period and ID_neighbours. */
#define PATTERN(id, ...)                                                                           \
    static const struct pattern id##_pattern = {id##_period, id##_neighbours};                     \
    static bool id##_wire(const struct graph_params *params, struct dag *dag,                      \
                          struct failure *failure)                                                 \
    {                                                                                              \
        return wire(&id##_pattern, params, dag, failure);                                          \
    }                                                                                              \
    static void *id##_create(const struct graph_params *params, struct failure *failure)           \
    {                                                                                              \
        return dag_run_create(params, id##_wire, failure);                                         \
    }                                                                                              \
    static uint64_t id##_lap(const struct graph_params *params)                                    \
    {                                                                                              \
        return work_width(params) * lap_steps(&id##_pattern, params);                              \
    }                                                                                              \
    static uint64_t id##_least(const struct graph_params *params)                                  \
    {                                                                                              \
        return (LEAST_STEPS - 1) / lap_steps(&id##_pattern, params) + 1;                           \
    }                                                                                              \
    const struct scenario id##_scenario = {.name = #id,                                            \
                                           .defaults = {.width = 4, .imbalance = 1},               \
                                           .segments_per_length = id##_lap,                        \
                                           .min_length = id##_least,                               \
                                           .wire = id##_wire,                                      \
                                           .create = id##_create,                                  \
                                           DAG_SCENARIO_CALLS,                                     \
                                           __VA_ARGS__}

/* ---- stencil: Task Bench's stencil_1d ---- */

static long stencil_period(long width)
{
    (void)width;
    return 1;
}

static int stencil_neighbours(long step, long column, long width, long found[MOST_NEIGHBOURS])
{
    (void)step, (void)width;
    found[0] = column - 1;
    found[1] = column + 1;
    return 2;
}

PATTERN(stencil, .about = "steps of tasks, each waiting for its three nearest in the step before",
        .on_request = true);

/* ---- fft: Task Bench's fft ---- */

static long fft_period(long width)
{
    return width > 2 ? 64 - __builtin_clzll(width - 1) : 1;
}

static int fft_neighbours(long step, long column, long width, long found[MOST_NEIGHBOURS])
{
    long reach = 1L << (step + fft_period(width) - 1) % fft_period(width);
    found[0] = column - reach;
    found[1] = column + reach;
    return 2;
}

PATTERN(fft, .about = "steps of tasks, waiting for partners whose distance doubles with each step",
        .on_request = true);

/* ---- random: Task Bench's random_nearest, with its default radix, period and fraction ---- */

static long random_period(long width)
{
    (void)width;
    return 3;
}

static int random_neighbours(long step, long column, long width, long found[MOST_NEIGHBOURS])
{
    uint64_t bits = work_hash(1 + step * width + column);
    int count = 0;
    if (bits >> 62 == 0)
        found[count++] = column - 1;
    if ((bits >> 60) % 4 == 0)
        found[count++] = column + 1;
    return count;
}

PATTERN(random, .about = "steps of tasks, each waiting for a random few of its nearest");
