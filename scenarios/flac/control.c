/* The control for `flac`: the same encoder as one would write it without fibers. A task takes the
 * next block and codes the whole frame. It never waits for its turn: it leaves the frame in the
 * ring, and whoever finds the oldest frame ready emits and hashes it. */
#include <pthread.h>

#include "encoder.h"

struct chain {
    void (*step)(struct slot *);
    uint64_t done; /* frames */
    bool busy;
};

struct control {
    struct encoder *encoder;
    OWN_LINE pthread_mutex_t reading;
    uint64_t taken; /* frames */
    uint64_t room;  /* frames up to here are known to have a free slot */

    OWN_LINE pthread_mutex_t lock; /* over the chains, and each slot's `coded` */
    struct chain emit, hash;
    pthread_cond_t slot_freed;
};

static struct slot *slot_of(const struct control *control, uint64_t frame)
{
    return &control->encoder->slots[frame % control->encoder->slot_count];
}

/* The frames in the way belong to tasks that are running, so this ends on any executor. */
static void wait_for_room(struct control *control)
{
    pthread_mutex_lock(&control->lock);
    for (;;) {
        uint64_t oldest = clamp(control->emit.done, 0, control->hash.done);
        control->room = oldest + control->encoder->slot_count;
        if (control->taken < control->room)
            break;
        pthread_cond_wait(&control->slot_freed, &control->lock);
    }
    pthread_mutex_unlock(&control->lock);
}

static uint64_t take_frame(struct control *control)
{
    pthread_mutex_lock(&control->reading);
    if (control->taken == control->room)
        wait_for_room(control);
    uint64_t frame = control->taken++;
    encoder_read(slot_of(control, frame));
    pthread_mutex_unlock(&control->reading);
    return frame;
}

/* Called with the lock held. */
static void advance(struct control *control, struct chain *chain)
{
    while (!chain->busy && slot_of(control, chain->done)->coded > chain->done) {
        struct slot *slot = slot_of(control, chain->done);
        chain->busy = true;
        pthread_mutex_unlock(&control->lock);
        chain->step(slot);
        pthread_mutex_lock(&control->lock);
        chain->busy = false;
        chain->done++;
        pthread_cond_signal(&control->slot_freed);
    }
}

static void run_task(size_t task, void *arg)
{
    (void)task;
    struct control *control = arg;
    uint64_t frame = take_frame(control);
    struct slot *slot = slot_of(control, frame);
    encoder_code_frame(slot);
    add_cost(control->encoder->params);

    pthread_mutex_lock(&control->lock);
    slot->coded = frame + 1;
    advance(control, &control->emit);
    advance(control, &control->hash);
    pthread_mutex_unlock(&control->lock);
}

static void run_waiting(void *graph, const struct waiting_ops *ops)
{
    struct encoder *encoder = graph;
    struct control control = {
        .encoder = encoder,
        .reading = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .emit = {.step = encoder_emit},
        .hash = {.step = encoder_hash},
        .slot_freed = PTHREAD_COND_INITIALIZER,
    };
    while (encoder_frames_ahead(encoder) > 0)
        ops->sequence(encoder_frames_ahead(encoder), encoder->slot_count, run_task, &control);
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
    .defaults = {.width = 4},
    .workload = true,
    .min_grain_ns = FLAC_MIN_GRAIN_NS,
    .max_grain_ns = FLAC_MAX_GRAIN_NS,
    .create = encoder_create,
    .run_serial = encoder_run_serial,
    .run_waiting = run_waiting,
    .finish = finish,
    .destroy = encoder_destroy,
};
