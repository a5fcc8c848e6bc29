/* A graph that is data, ready to run: the state and the task that all its interpreters share. */
#ifndef SCENARIOS_DAG_RUN_H
#define SCENARIOS_DAG_RUN_H

#include "dag.h"
#include "dependency.h"
#include "work.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const struct scenario stencil_scenario, fft_scenario, random_scenario, graph_scenario;

/* All that changes of a task, in one cache line. */
struct dag_cell {
    struct task_signal ended; /* event n: its run in lap n - 1 */
    uint64_t output;
    struct dependency inputs;
    uint32_t lap; /* of its next run, where counters release it */
} OWN_LINE;

/* All that does not. */
struct dag_task {
    struct dag_run *run;
    uint64_t iterations; /* while work.plain holds */
    uint32_t index, column;
    uint32_t first_input, input_count;
};

/* The tasks dealt to long-lived lanes. A lane runs its turns in order, lap after lap. */
struct dag_lanes {
    size_t count;
    uint32_t *first; /* the first turn of each lane, and one entry more */
    struct dag_turn {
        uint32_t task;
        uint32_t first_wait, wait_count; /* in `waits`: its inputs from other lanes */
        bool posts;                      /* another lane waits for it */
    } * turns;
    uint32_t *waits;
};

struct dag_run {
    struct work work; /* its length is in laps */
    const struct dag *dag;
    struct dag wired; /* what `dag` points to, for a pattern */
    struct dag_task *tasks;
    struct dag_cell *cells;
    uint32_t *sources; /* the tasks that are ready at the start */
    size_t source_count;
    struct dag_lanes many, few; /* width times P lanes, and P */
    const struct dag_lanes *lanes;
    struct ready_slot *ready;
    size_t ready_mask;
    const struct waiting_ops *ops;
    const struct flow_ops *flow;
    OWN_LINE struct dependency sinks;
    OWN_LINE uint64_t readied;
};

/* The kernel iterations of a task, without the added ones. */
static inline uint64_t dag_task_size(const struct dag_run *run, uint32_t task, uint64_t lap)
{
    uint64_t drawn = work_size(&run->work, lap * run->dag->tasks + task, 0);
    return (uint64_t)((double)run->dag->weights[task] * (double)drawn);
}

/* Every input's output goes into the task's own, so a dependency that is not kept shows. */
static inline void dag_task_run(const struct dag_run *run, uint32_t index, uint64_t lap)
{
    const struct dag_task *task = &run->tasks[index];
    const uint32_t *inputs = run->dag->inputs.items + task->first_input;
    uint64_t value = run->work.params->seed + index;
    for (uint32_t i = 0; i < task->input_count; i++)
        value += run->cells[inputs[i]].output;
    if (__builtin_expect(run->work.plain, 1))
        value = kernel_run(value, task->iterations);
    else
        value = work_with_options(&run->work, task->column, lap, value,
                                  dag_task_size(run, index, lap) + run->work.added, true);
    run->cells[index].output = work_scramble(value);
}

/* The event of `input` that a task waits for in a lap. */
static inline uint64_t dag_awaited(uint32_t input, uint32_t task, uint64_t lap)
{
    return lap + (input < task);
}

/* The members of a scenario whose graph is data. With no `wire`, that is params->dag. */
void *dag_run_create(const struct graph_params *params, dag_wire_fn *wire, struct failure *failure);
void dag_run_serial(void *graph);
void dag_run_waiting(void *graph, const struct waiting_ops *ops);
void dag_run_flow(void *graph, const struct flow_ops *ops);
bool dag_run_finish(void *graph, struct outcome *outcome, struct failure *failure);
void dag_run_destroy(void *graph);

#define DAG_SCENARIO_CALLS                                                                         \
    .is_data = true, .run_serial = dag_run_serial, .run_waiting = dag_run_waiting,                 \
    .start_flow = dag_run_flow, .finish = dag_run_finish, .destroy = dag_run_destroy

/* For run.c: allocates and frees what the interpreters of interpret.c need. */
bool dag_prepare(struct dag_run *run, struct failure *failure);
void dag_release(struct dag_run *run);

#ifdef __cplusplus
}
#endif

#endif
