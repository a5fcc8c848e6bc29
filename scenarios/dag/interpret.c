/* The interpreters of a graph that is data, one for each kind of executor: jobs that
 * counters release, lanes that wait for each other, and the ready queue of a pool. */
#include <stdlib.h>

#include "run.h"

/* Runs a task whose inputs have all arrived. Returns the outputs that it is to tell, which in
 * the last lap may be none. */
static inline const uint32_t *run_released(struct dag_run *run, uint32_t index,
                                           const uint32_t **end)
{
    struct dag_cell *cell = &run->cells[index];
    uint32_t lap = cell->lap++;
    dependency_arm(&cell->inputs, (int)run->tasks[index].input_count);
    dag_task_run(run, index, lap);

    const struct dag_lists *outputs = &run->dag->outputs;
    const uint32_t *output = outputs->items + outputs->first[index];
    *end = outputs->items + outputs->first[index + 1];
    while (lap + 1 == run->work.length && output < *end && *output <= index)
        output++;
    return output;
}

/* ---- Dependencies: a job goes on with one task that it releases, and spawns the others ---- */

static void run_job(void *arg)
{
    struct dag_task *task = arg;
    struct dag_run *run = task->run;
    while (task) {
        const uint32_t *end;
        const uint32_t *output = run_released(run, task->index, &end);
        if (output == end && dependency_arrive(&run->sinks))
            run->flow->finish();
        for (task = NULL; output < end; output++) {
            uint32_t next = *output;
            if (!dependency_arrive(&run->cells[next].inputs))
                continue;
            if (task)
                run->flow->spawn(run_job, task);
            task = &run->tasks[next];
        }
    }
}

void dag_run_flow(void *graph, const struct flow_ops *ops)
{
    struct dag_run *run = graph;
    run->flow = ops;
    for (size_t i = run->source_count - 1; i > 0; i--)
        ops->spawn(run_job, &run->tasks[run->sources[i]]);
    run_job(&run->tasks[run->sources[0]]);
}

/* ---- Waiting, in lanes ---- */

static void run_lane(size_t lane, void *arg)
{
    const struct dag_run *run = arg;
    const struct dag_lanes *lanes = run->lanes;
    const struct waiting_ops *ops = run->ops;
    const struct dag_turn *first = lanes->turns + lanes->first[lane];
    const struct dag_turn *end = lanes->turns + lanes->first[lane + 1];
    for (uint64_t lap = 0; lap < run->work.length; lap++) {
        for (const struct dag_turn *turn = first; turn < end; turn++) {
            const uint32_t *waits = lanes->waits + turn->first_wait;
            for (uint32_t i = 0; i < turn->wait_count; i++)
                ops->wait(&run->cells[waits[i]].ended, dag_awaited(waits[i], turn->task, lap));
            dag_task_run(run, turn->task, lap);
            if (turn->posts)
                ops->post(&run->cells[turn->task].ended, lap + 1);
        }
    }
}

/* ---- Waiting, on a pool: the pool's task i runs the ith task to become ready ---- */

/* Far more than a pool has threads, so that one long task holds up no other. */
#define WINDOW_PER_CORE 64

struct ready_slot {
    struct task_signal filled;
    uint32_t task;
} OWN_LINE;

static size_t window_of(const struct dag_run *run)
{
    return WINDOW_PER_CORE * run->work.params->cores;
}

static uint64_t filling_of(const struct dag_run *run, uint64_t place)
{
    return (place >> __builtin_ctzll(~run->ready_mask)) + 1;
}

static void run_ready(size_t place, void *arg)
{
    struct dag_run *run = arg;
    uint32_t task;
    if (place < run->source_count) {
        task = run->sources[place];
    } else {
        place -= run->source_count;
        struct ready_slot *slot = &run->ready[place & run->ready_mask];
        run->ops->wait(&slot->filled, filling_of(run, place));
        task = slot->task;
    }
    const uint32_t *end;
    for (const uint32_t *output = run_released(run, task, &end); output < end; output++) {
        if (!dependency_arrive(&run->cells[*output].inputs))
            continue;
        uint64_t free_place = __atomic_fetch_add(&run->readied, 1, __ATOMIC_ACQ_REL);
        struct ready_slot *slot = &run->ready[free_place & run->ready_mask];
        slot->task = *output;
        run->ops->post(&slot->filled, filling_of(run, free_place));
    }
}

void dag_run_waiting(void *graph, const struct waiting_ops *ops)
{
    struct dag_run *run = graph;
    run->ops = ops;
    run->lanes = ops->max_lanes >= run->many.count ? &run->many : &run->few;
    if (ops->max_lanes >= run->lanes->count)
        ops->lanes(run->lanes->count, run_lane, run);
    else
        ops->sequence(run->work.length * run->dag->tasks, window_of(run), run_ready, run);
}

/* ---- Before the clock starts ---- */

static void lay_out(struct dag_lanes *lanes, size_t count, const struct dag *dag,
                    const uint32_t *lane_of)
{
    for (uint32_t task = 0; task < dag->tasks; task++)
        lanes->first[lane_of[task]]++;
    for (size_t lane = 0; lane < count; lane++)
        lanes->first[lane + 1] += lanes->first[lane];
    for (uint32_t task = dag->tasks; task-- > 0;)
        lanes->turns[--lanes->first[lane_of[task]]].task = task;
    for (size_t lane = 0; lane < count; lane++) /* drops those that got no task */
        if (lanes->first[lane + 1] > lanes->first[lanes->count])
            lanes->first[++lanes->count] = lanes->first[lane + 1];

    uint32_t waits = 0;
    for (struct dag_turn *turn = lanes->turns; turn < lanes->turns + dag->tasks; turn++) {
        uint32_t task = turn->task;
        turn->first_wait = waits;
        for (uint32_t at = dag->inputs.first[task]; at < dag->inputs.first[task + 1]; at++)
            if (lane_of[dag->inputs.items[at]] != lane_of[task])
                lanes->waits[waits++] = dag->inputs.items[at];
        turn->wait_count = waits - turn->first_wait;
        for (uint32_t at = dag->outputs.first[task]; at < dag->outputs.first[task + 1]; at++)
            turn->posts |= lane_of[dag->outputs.items[at]] != lane_of[task];
    }
}

static bool plan_lanes(struct dag_lanes *lanes, size_t count, const struct dag *dag,
                       struct failure *failure)
{
    uint32_t *lane_of = graph_alloc(dag->tasks, sizeof *lane_of, failure);
    lanes->first = graph_alloc(count + 1, sizeof *lanes->first, failure);
    lanes->turns = graph_alloc(dag->tasks, sizeof *lanes->turns, failure);
    lanes->waits = graph_alloc(dag->inputs.first[dag->tasks], sizeof *lanes->waits, failure);
    bool ok = lane_of && lanes->first && lanes->turns && lanes->waits &&
              (dag_deal(dag, count, lane_of) || fail_run(failure, "no memory for the lanes"));
    if (ok)
        lay_out(lanes, count, dag, lane_of);
    free(lane_of);
    return ok;
}

static void arm_counters(struct dag_run *run)
{
    const struct dag *dag = run->dag;
    int sinks = 0;
    for (uint32_t task = 0; task < dag->tasks; task++) {
        uint32_t inputs = dag_first_inputs(dag, task);
        dependency_arm(&run->cells[task].inputs, (int)inputs);
        if (inputs == 0)
            run->sources[run->source_count++] = task;
        sinks += dag->outputs.items[dag->outputs.first[task + 1] - 1] <= task;
    }
    dependency_arm(&run->sinks, sinks);
}

bool dag_prepare(struct dag_run *run, struct failure *failure)
{
    const struct dag *dag = run->dag;
    /* A task is in the queue at most once, and the window bounds those that have left it. */
    size_t slots = 1;
    while (slots < dag->tasks + window_of(run))
        slots *= 2;
    run->ready_mask = slots - 1;
    run->ready = graph_alloc(slots, sizeof *run->ready, failure);
    run->sources = graph_alloc(dag->tasks, sizeof *run->sources, failure);
    if (!run->ready || !run->sources)
        return false;
    arm_counters(run);
    return plan_lanes(&run->many, run->work.tasks, dag, failure) &&
           plan_lanes(&run->few, run->work.params->cores, dag, failure);
}

static void free_lanes(struct dag_lanes *lanes)
{
    free(lanes->first);
    free(lanes->turns);
    free(lanes->waits);
}

void dag_release(struct dag_run *run)
{
    free_lanes(&run->many);
    free_lanes(&run->few);
    free(run->ready);
    free(run->sources);
}
