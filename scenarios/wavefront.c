/* Iterations that overlap, but for a short part which needs the state that the
 * iteration before carries over. */
#include <math.h>
#include <stdlib.h>

#include "dag/dag.h"
#include "dependency.h"
#include "synthetic.h"

/* Iteration i finds its carried state in lane i % width. */
struct wavefront_lane {
    union {
        struct task_signal ready;
        struct {
            struct dependency tail; /* its own head, and the tail before */
            struct wavefront *graph;
            uint64_t iteration;
            uint64_t head;
        };
    };
    uint64_t carried;
} OWN_LINE;

_Static_assert(sizeof(struct wavefront_lane) == CACHE_LINE, "the state travels with its signal");

static size_t lane_after(const struct wavefront *graph, size_t lane)
{
    return lane + 1 == graph->work.tasks ? 0 : lane + 1;
}

static void run_serial(void *arg)
{
    struct wavefront *graph = arg;
    uint64_t carried = 0;
    size_t lane = 0;
    for (uint64_t i = 0; i < graph->work.length; i++, lane = lane_after(graph, lane))
        carried = wavefront_tail(graph, lane, i, wavefront_head(graph, lane, i), carried);
    graph->result = carried;
}

static void run_iteration(size_t iteration, void *arg)
{
    struct wavefront *graph = arg;
    uint64_t lap = iteration / graph->work.tasks;
    size_t lane = iteration % graph->work.tasks;
    struct wavefront_lane *own = &graph->lanes[lane];
    struct wavefront_lane *next = &graph->lanes[lane_after(graph, lane)];

    uint64_t head = wavefront_head(graph, lane, iteration);
    graph->ops->wait(&own->ready, lane == 0 ? lap : lap + 1);
    next->carried = wavefront_tail(graph, lane, iteration, head, own->carried);
    graph->ops->post(&next->ready, lap + 1);
}

static void run_waiting(void *arg, const struct waiting_ops *ops)
{
    struct wavefront *graph = arg;
    graph->ops = ops;
    ops->sequence(graph->work.length, graph->work.tasks, run_iteration, graph);
    graph->result = graph->lanes[graph->work.length % graph->work.tasks].carried;
}

static void head_job(void *arg);

/* True if the lane's tail can follow at once. */
static bool run_head(struct wavefront *graph, struct wavefront_lane *lane)
{
    lane->head = wavefront_head(graph, (size_t)(lane - graph->lanes), lane->iteration);
    return dependency_arrive(&lane->tail);
}

/* Returns the lane whose tail this job is to run next, if any. A tail releases up
 * to two jobs: it goes on with the one on the critical path and spawns the other. */
static struct wavefront_lane *run_tail(struct wavefront *graph, struct wavefront_lane *lane)
{
    size_t index = (size_t)(lane - graph->lanes);
    uint64_t carried = wavefront_tail(graph, index, lane->iteration, lane->head, lane->carried);
    if (lane->iteration + 1 == graph->work.length) {
        graph->result = carried;
        graph->flow->finish();
        return NULL;
    }
    lane->iteration += graph->work.tasks;
    bool has_more = lane->iteration < graph->work.length;
    dependency_arm(&lane->tail, 2);

    struct wavefront_lane *next = &graph->lanes[lane_after(graph, index)];
    next->carried = carried;
    if (!dependency_arrive(&next->tail))
        return has_more && run_head(graph, lane) ? lane : NULL;
    if (has_more)
        graph->flow->spawn(head_job, lane);
    return next;
}

static void head_job(void *arg)
{
    struct wavefront_lane *lane = arg;
    struct wavefront *graph = lane->graph;
    if (run_head(graph, lane))
        while (lane)
            lane = run_tail(graph, lane);
}

static void start_flow(void *arg, const struct flow_ops *ops)
{
    struct wavefront *graph = arg;
    graph->flow = ops;
    size_t count = graph->work.length < graph->work.tasks ? graph->work.length : graph->work.tasks;
    for (size_t i = 0; i < count; i++) {
        graph->lanes[i].graph = graph;
        graph->lanes[i].iteration = i;
        dependency_arm(&graph->lanes[i].tail, i == 0 ? 1 : 2);
    }
    for (size_t i = count - 1; i > 0; i--)
        ops->spawn(head_job, &graph->lanes[i]);
    head_job(&graph->lanes[0]);
}

static void destroy(void *arg)
{
    struct wavefront *graph = arg;
    free(graph->lanes);
    work_destroy_graph(graph);
}

static void *create(const struct graph_params *params, struct failure *failure)
{
    struct wavefront *graph = work_create_graph(sizeof *graph, params, failure);
    if (!graph)
        return NULL;
    graph->tail_iterations = params->iterations / graph->work.tasks;
    graph->lanes = graph_alloc(graph->work.tasks, sizeof *graph->lanes, failure);
    if (graph->lanes)
        return graph;
    destroy(graph);
    return NULL;
}

/* The run takes at least the longest chain of parts. The lanes of the finished
 * graph serve to hold the time at which each is free again. */
static void find_ceiling(struct wavefront *graph, struct outcome *outcome)
{
    const struct work *work = &graph->work;
    uint64_t total = 0;
    uint64_t span = 0;
    size_t lane = 0;
    for (uint64_t i = 0; i < work->length; i++, lane = lane_after(graph, lane)) {
        uint64_t size = work_size(work, 0, i);
        uint64_t tail = size / work->tasks;
        uint64_t head_end = (i < work->tasks ? 0 : graph->lanes[lane].carried) + size - tail;
        span = (head_end > span ? head_end : span) + tail;
        graph->lanes[lane].carried = span;
        total += size;
    }
    outcome->mean_iterations = (double)total / (double)outcome->segments;
    outcome->ceiling =
        total ? fmin(1, (double)total / ((double)work->params->cores * (double)span)) : 1;
}

/* As data, a lap has a head and then a tail for each lane. */
static double size_in_lap(const void *arg, uint32_t task, uint64_t lap)
{
    const struct work *work = arg;
    uint64_t iteration = lap * work->tasks + task / 2;
    uint64_t size = iteration < work->length ? work_size(work, 0, iteration) : 0;
    uint64_t tail = size / work->tasks;
    return (double)(task % 2 ? tail : size - tail);
}

static double find_greedy(const struct work *work)
{
    size_t tasks = 2 * work->tasks;
    struct dag_edges edges = {0};
    for (size_t tail = 1; tail < tasks; tail += 2) {
        dag_connect(&edges, tail - 1, tail);
        dag_connect(&edges, tail, tail - 1);
        dag_connect(&edges, tail, (tail + 2) % tasks);
    }
    return work_greedy(work, tasks, &edges, (work->length - 1) / work->tasks + 1, size_in_lap);
}

static bool finish(void *arg, struct outcome *outcome, struct failure *failure)
{
    (void)failure;
    struct wavefront *graph = arg;
    outcome->digest = graph->result;
    outcome->segments = graph->work.length;
    if (graph->work.params->predict) {
        find_ceiling(graph, outcome);
        outcome->greedy = find_greedy(&graph->work);
    }
    return true;
}

static uint64_t segments_per_length(const struct graph_params *params)
{
    (void)params;
    return 1;
}

static uint64_t min_length(const struct graph_params *params)
{
    return 16 * work_width(params);
}

const struct scenario wavefront_scenario = {
    .name = "wavefront",
    .about = "overlapping iterations, each waiting for state from the one before",
    .defaults = {.width = 4, .imbalance = 1},
    .segments_per_length = segments_per_length,
    .min_length = min_length,
    .create = create,
    .run_serial = run_serial,
    .run_waiting = run_waiting,
    .start_flow = start_flow,
    .finish = finish,
    .destroy = destroy,
};
