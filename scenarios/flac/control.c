/* The control for `flac`: the same encoder with whole frames as independent tasks, which need no
 * fibers. Each step codes one batch of frames. Beside them, one task reads the next batch, one
 * hashes this one, and one emits the one before, so no task ever waits for another. */
#include "encoder.h"

enum { BATCHES = 3 };
/* The long tasks come first, so that frames fill the gaps at the end of a step. */
enum { HASH_TASK, READ_TASK, EMIT_TASK, CHAIN_TASKS };

struct step {
    size_t batch;
    struct slot *next, *current, *previous;
};

static void run_task(const struct step *step, size_t task)
{
    if (task >= CHAIN_TASKS)
        encoder_code_frame(&step->current[task - CHAIN_TASKS]);
    for (size_t i = 0; task < CHAIN_TASKS && i < step->batch; i++) {
        if (task == HASH_TASK)
            encoder_hash(&step->current[i]);
        else if (task == READ_TASK)
            encoder_read(&step->next[i]);
        else
            encoder_emit(&step->previous[i]);
    }
    add_cost(step->current->encoder->params);
}

static void run_tasks(size_t begin, size_t end, void *arg)
{
    for (size_t task = begin; task < end; task++)
        run_task(arg, task);
}

static void run_waiting(void *graph, const struct waiting_ops *ops)
{
    struct encoder *encoder = graph;
    size_t batch = encoder->slot_count / BATCHES;
    struct step step = {batch, encoder->slots, encoder->slots + batch, encoder->slots + 2 * batch};
    do {
        ops->for_each(CHAIN_TASKS + (step.current->frame.count > 0 ? batch : 0), run_tasks, &step);
        step = (struct step){batch, step.previous, step.next, step.current};
    } while (step.current->frame.count > 0 || step.previous->frame.count > 0);
}

static void *create(const struct graph_params *params, struct failure *failure)
{
    return encoder_create(params, BATCHES, failure);
}

static bool finish(void *graph, struct outcome *outcome, struct failure *failure)
{
    struct encoder *encoder = graph;
    outcome->segments = encoder->reader.frames;
    return encoder_finish(encoder, outcome, failure);
}

const struct scenario flac_frames_scenario = {
    .name = "flac-frames",
    .about = "the control for flac: whole frames as independent tasks",
    .defaults = {.width = 8},
    .workload = true,
    .min_grain_ns = FLAC_MIN_GRAIN_NS,
    .max_grain_ns = FLAC_MAX_GRAIN_NS,
    .create = create,
    .run_serial = encoder_run_serial,
    .run_waiting = run_waiting,
    .finish = finish,
    .destroy = encoder_destroy,
};
