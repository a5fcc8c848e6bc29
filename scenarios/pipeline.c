/* Stages that each take the items in order, with a bounded buffer between
 * neighbours. */
#include <math.h>
#include <stdlib.h>

#include "dag/dag.h"
#include "dependency.h"
#include "synthetic.h"

/* Each stage has one of the next two structures in `edges`, by the style. */

/* The buffer in front of a stage. Up to two items share the line of `filled`. */
struct edge {
    OWN_LINE struct task_signal emptied;
    OWN_LINE struct task_signal filled;
    uint64_t items[];
};

/* A job needs its input, its stage's previous job and a place for its output. It
 * cannot hold a result as a waiting stage does, so it gets one more place. */
struct stage_jobs {
    OWN_LINE struct pipeline *graph; /* this line is constant */
    size_t stage;
    OWN_LINE uint64_t item; /* the next to run */
    uint64_t state;
    struct pending_job {
        struct dependency dependency;
        uint64_t input;
    } pending[];
};

/* Counts the stages that the items in one slot of the window have passed. */
struct item_lane {
    struct task_signal passed;
} OWN_LINE;

static void *edge_of(const struct pipeline *graph, size_t stage)
{
    return graph->edges + stage * graph->edge_stride;
}

static uint64_t run_stages(struct pipeline *graph, size_t begin, size_t end, uint64_t item,
                           uint64_t value)
{
    for (size_t stage = begin; stage < end; stage++)
        value = pipeline_stage(graph, stage, item, value);
    return value;
}

static void run_serial(void *arg)
{
    struct pipeline *graph = arg;
    for (uint64_t item = 0; item < graph->work.length; item++)
        run_stages(graph, 0, graph->work.tasks, item, pipeline_source(graph, item));
}

/* ---- Waiting: a task per stage, or per group of stages if lanes are few ---- */

static void run_lane(size_t lane, void *arg)
{
    struct pipeline *graph = arg;
    const struct waiting_ops *ops = graph->ops;
    size_t first = graph->work.tasks * lane / graph->lanes;
    size_t end = graph->work.tasks * (lane + 1) / graph->lanes;
    struct edge *in = first > 0 ? edge_of(graph, first) : NULL;
    struct edge *out = end < graph->work.tasks ? edge_of(graph, end) : NULL;
    uint64_t state = 0; /* of the first stage */
    size_t slot = 0;

    for (uint64_t item = 0; item < graph->work.length; item++) {
        uint64_t value;
        if (in) {
            ops->wait(&in->filled, item + 1);
            value = in->items[slot];
            ops->post(&in->emptied, item + 1);
        } else {
            value = pipeline_source(graph, item);
        }
        state = pipeline_step(graph, first, item, state, value);
        value = run_stages(graph, first + 1, end, item, state);
        if (out) {
            if (item >= graph->buffer)
                ops->wait(&out->emptied, item + 1 - graph->buffer);
            out->items[slot] = value;
            ops->post(&out->filled, item + 1);
        }
        slot = slot + 1 == graph->buffer ? 0 : slot + 1;
    }
    graph->states[first].value = state;
}

/* ---- Waiting, on a pool: a task per item, which waits its turn ------------- */

static void run_item(size_t item, void *arg)
{
    struct pipeline *graph = arg;
    size_t stages = graph->work.tasks;
    size_t window = graph->in_flight;
    struct task_signal *own = &graph->item_lanes[item % window].passed;
    struct task_signal *ahead = item ? &graph->item_lanes[(item - 1) % window].passed : NULL;
    uint64_t own_before = item / window * stages;
    uint64_t ahead_before = item ? (item - 1) / window * stages : 0;

    uint64_t value = pipeline_source(graph, item);
    for (size_t stage = 0; stage < stages; stage++) {
        if (ahead)
            graph->ops->wait(ahead, ahead_before + stage + 1);
        value = pipeline_stage(graph, stage, item, value);
        graph->ops->post(own, own_before + stage + 1);
    }
}

static void run_waiting(void *arg, const struct waiting_ops *ops)
{
    struct pipeline *graph = arg;
    graph->ops = ops;
    graph->lanes = ops->max_lanes < graph->work.tasks ? ops->max_lanes : graph->work.tasks;
    if (graph->lanes > 0)
        ops->lanes(graph->lanes, run_lane, graph);
    else
        ops->sequence(graph->work.length, graph->in_flight, run_item, graph);
}

/* ---- Dependencies: a job per stage and item -------------------------------- */

static void stage_job(void *arg);

static int inputs_of(const struct pipeline *graph, size_t stage, uint64_t item)
{
    bool needs_place = stage + 1 < graph->work.tasks && item > graph->buffer;
    return (stage > 0) + (item > 0) + needs_place;
}

/* Takes the job's input, and gives its place to the item that comes a lap later. */
static uint64_t take_input(struct pipeline *graph, struct stage_jobs *own, size_t slot)
{
    uint64_t later = own->item + graph->buffer + 1;
    uint64_t input = own->stage ? own->pending[slot].input : pipeline_source(graph, own->item);
    if (later >= graph->work.length)
        return input;
    dependency_arm(&own->pending[slot].dependency, inputs_of(graph, own->stage, later));
    if (own->stage > 0) {
        struct stage_jobs *before = edge_of(graph, own->stage - 1);
        if (dependency_arrive(&before->pending[slot].dependency))
            graph->flow->spawn(stage_job, before);
    }
    return input;
}

/* Returns a stage whose job this one has released and is to go on with, if any. */
static struct stage_jobs *run_job(struct pipeline *graph, struct stage_jobs *own)
{
    size_t stage = own->stage;
    uint64_t item = own->item;
    size_t slot = item % (graph->buffer + 1);
    uint64_t output = pipeline_step(graph, stage, item, own->state, take_input(graph, own, slot));
    own->state = output;
    own->item = item + 1;

    bool last_item = item + 1 == graph->work.length;
    size_t next_slot = slot == graph->buffer ? 0 : slot + 1;
    struct stage_jobs *after = stage + 1 < graph->work.tasks ? edge_of(graph, stage + 1) : NULL;
    if (last_item)
        graph->states[stage].value = output;
    if (last_item && !after) {
        graph->flow->finish();
        return NULL;
    }
    bool again = !last_item && dependency_arrive(&own->pending[next_slot].dependency);
    if (after) {
        after->pending[slot].input = output;
        if (dependency_arrive(&after->pending[slot].dependency)) {
            if (!again)
                return after;
            graph->flow->spawn(stage_job, after);
        }
    }
    return again ? own : NULL;
}

static void stage_job(void *arg)
{
    struct stage_jobs *jobs = arg;
    struct pipeline *graph = jobs->graph;
    while (jobs)
        jobs = run_job(graph, jobs);
}

static void start_flow(void *arg, const struct flow_ops *ops)
{
    struct pipeline *graph = arg;
    graph->flow = ops;
    for (size_t stage = 0; stage < graph->work.tasks; stage++) {
        struct stage_jobs *jobs = edge_of(graph, stage);
        jobs->graph = graph;
        jobs->stage = stage;
        for (size_t item = 0; item <= graph->buffer; item++)
            dependency_arm(&jobs->pending[item].dependency, inputs_of(graph, stage, item));
    }
    stage_job(edge_of(graph, 0));
}

/* ---- The graph ------------------------------------------------------------- */

static void destroy(void *arg)
{
    struct pipeline *graph = arg;
    free(graph->states);
    free(graph->edges);
    free(graph->item_lanes);
    work_destroy_graph(graph);
}

static void *create(const struct graph_params *params, struct failure *failure)
{
    struct pipeline *graph = work_create_graph(sizeof *graph, params, failure);
    if (!graph)
        return NULL;
    size_t stages = graph->work.tasks;
    graph->buffer = params->shape.buffer;
    graph->in_flight = stages + (stages - 1) * graph->buffer;
    size_t edge_bytes = offsetof(struct edge, items) + graph->buffer * sizeof(uint64_t);
    size_t job_bytes =
        offsetof(struct stage_jobs, pending) + (graph->buffer + 1) * sizeof(struct pending_job);
    size_t bytes = edge_bytes > job_bytes ? edge_bytes : job_bytes;
    graph->edge_stride = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;

    graph->item_lanes = graph_alloc(graph->in_flight, sizeof *graph->item_lanes, failure);
    if (graph->item_lanes)
        graph->edges = graph_alloc(stages, graph->edge_stride, failure);
    if (graph->edges)
        graph->states = graph_alloc(stages, sizeof *graph->states, failure);
    if (graph->states)
        return graph;
    destroy(graph);
    return NULL;
}

/* The run takes at least the longest chain of segments. And while the first item
 * passes the first P stages, and the last item the last P, some cores have nothing
 * to do. The states of the finished graph serve to hold each stage's end time. */
static void find_ceiling(struct pipeline *graph, struct outcome *outcome)
{
    const struct work *work = &graph->work;
    size_t cores = work->params->cores;
    uint64_t total = 0;
    uint64_t end = 0;
    for (uint64_t item = 0; item < work->length; item++) {
        end = 0;
        for (size_t stage = 0; stage < work->tasks; stage++) {
            uint64_t free_at = item ? graph->states[stage].value : 0;
            uint64_t size = work_size(work, stage, item);
            end = (end > free_at ? end : free_at) + size;
            graph->states[stage].value = end;
            total += size;
        }
    }
    uint64_t idle = 0;
    for (size_t k = 0; k + 1 < cores && k + 1 < work->length; k++)
        idle += (cores - 1 - k) *
                (work_size(work, k, 0) + work_size(work, work->tasks - 1 - k, work->length - 1));
    double core_time = fmax((double)(total + idle), (double)cores * (double)end);
    outcome->mean_iterations = (double)total / (double)outcome->segments;
    outcome->ceiling = total ? (double)total / core_time : 1;
}

/* As data, a lap has an item for each place of a stage. */
static double size_in_lap(const void *arg, uint32_t task, uint64_t lap)
{
    const struct work *work = arg;
    uint64_t item = lap * (work->params->shape.buffer + 1) + task / work->tasks;
    return item < work->length ? (double)work_size(work, task % work->tasks, item) : 0;
}

static double find_greedy(const struct pipeline *graph)
{
    size_t stages = graph->work.tasks;
    size_t tasks = stages * (graph->buffer + 1);
    struct dag_edges edges = {0};
    for (size_t first = 0; first < tasks && !edges.overflowed; first += stages) {
        for (size_t task = first; task < first + stages; task++) {
            dag_connect(&edges, task, task + stages < tasks ? task + stages : task - first);
            if (task > first) {
                dag_connect(&edges, task - 1, task);
                dag_connect(&edges, task, task - 1);
            }
        }
    }
    uint64_t laps = (uint64_t)ceil((double)graph->work.length / (double)(graph->buffer + 1));
    return work_greedy(&graph->work, tasks, &edges, laps, size_in_lap);
}

static bool finish(void *arg, struct outcome *outcome, struct failure *failure)
{
    (void)failure;
    struct pipeline *graph = arg;
    outcome->digest = graph->states[graph->work.tasks - 1].value;
    outcome->segments = graph->work.length * graph->work.tasks;
    if (graph->work.params->predict) {
        find_ceiling(graph, outcome);
        outcome->greedy = find_greedy(graph);
    }
    return true;
}

static uint64_t min_length(const struct graph_params *params)
{
    return 4 * work_width(params);
}

const struct scenario pipeline_scenario = {
    .name = "pipeline",
    .about = "stages that take items in order, with a buffer between neighbours",
    .defaults = {.width = 4, .buffer = 2, .imbalance = 1},
    .segments_per_length = work_width,
    .min_length = min_length,
    .create = create,
    .run_serial = run_serial,
    .run_waiting = run_waiting,
    .start_flow = start_flow,
    .finish = finish,
    .destroy = destroy,
};
