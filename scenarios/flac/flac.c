/* The FLAC encoder as a fine-grained graph, wired twice. For each frame:
 *
 *     read -+- analyse left  -+- choose -+- pack -+- seal - emit
 *           +- analyse right -+          +- pack -+
 *           +- analyse mid   -+
 *           +- analyse side  -+
 *           +- MD5
 *
 * Read, MD5 and emit each follow the same segment of the frame before. */
#include "encoder.h"

/* ---- In waiting style ---------------------------------------------------- */

static void analyse(size_t begin, size_t end, void *arg)
{
    struct slot *slot = arg;
    for (size_t candidate = begin; candidate < end; candidate++) {
        frame_analyse(&slot->frame, (unsigned)candidate);
        add_cost(slot->encoder->params);
    }
}

static void pack(size_t begin, size_t end, void *arg)
{
    struct slot *slot = arg;
    for (size_t channel = begin; channel < end; channel++) {
        frame_pack(&slot->frame, (unsigned)channel);
        add_cost(slot->encoder->params);
    }
}

static void choose(struct slot *slot)
{
    frame_choose(&slot->frame);
}

static void seal(struct slot *slot)
{
    frame_seal(&slot->frame);
}

static void segment(void (*step)(struct slot *), struct slot *slot)
{
    step(slot);
    add_cost(slot->encoder->params);
}

/* A frame's place in the ring. Events on a slot's signals are numbered by lap, from 1. */
struct place {
    struct slot *slot, *previous;
    uint64_t lap, previous_lap;
};

static struct place place_of(struct encoder *encoder, uint64_t frame)
{
    size_t index = frame % encoder->slot_count;
    uint64_t lap = frame / encoder->slot_count + 1;
    return (struct place){
        .slot = &encoder->slots[index],
        .previous = &encoder->slots[(index > 0 ? index : encoder->slot_count) - 1],
        .lap = lap,
        .previous_lap = index > 0 ? lap : lap - 1,
    };
}

static void encode_frame(const struct waiting_ops *ops, struct place at)
{
    struct slot *slot = at.slot;
    const struct audio_format *format = &slot->encoder->format;

    ops->wait(&slot->released.signal, at.lap - 1);
    ops->wait(&at.previous->read.signal, at.previous_lap);
    segment(encoder_read, slot);
    ops->post(&slot->read.signal, at.lap);
    ops->post(&slot->filled.signal, at.lap);

    if (slot->frame.count > 0) {
        ops->for_each(frame_candidates(format), analyse, slot);
        segment(choose, slot);
        ops->for_each(format->channels, pack, slot);
        segment(seal, slot);
    }

    ops->wait(&at.previous->emitted.signal, at.previous_lap);
    segment(encoder_emit, slot);
    ops->post(&slot->emitted.signal, at.lap);
}

static void hash_frame(const struct waiting_ops *ops, struct place at)
{
    ops->wait(&at.previous->hashed.signal, at.previous_lap);
    ops->wait(&at.slot->filled.signal, at.lap);
    segment(encoder_hash, at.slot);
    ops->post(&at.slot->hashed.signal, at.lap);
    ops->post(&at.slot->released.signal, at.lap);
}

/* P frames, then their P hashes: an executor that deals tasks to cores in turn then gives each
 * core its share of both, and a frame's hash to the core that has its samples. */
static void run_task(size_t task, void *arg)
{
    struct encoder *encoder = arg;
    size_t cores = encoder->cores, turn = task / cores;
    struct place at = place_of(encoder, encoder->first_frame + turn / 2 * cores + task % cores);
    if (turn % 2 == 0)
        encode_frame(encoder->waiting, at);
    else
        hash_frame(encoder->waiting, at);
}

static void run_waiting(void *graph, const struct waiting_ops *ops)
{
    struct encoder *encoder = graph;
    encoder->waiting = ops;
    while (encoder_frames_ahead(encoder) > 0) {
        size_t frames = round_up(encoder_frames_ahead(encoder), encoder->cores);
        ops->sequence(2 * frames, 2 * encoder->slot_count, run_task, encoder);
        encoder->first_frame += frames;
    }
}

/* ---- As dependencies -----------------------------------------------------
 *
 * A job arms its own counter for the slot's next frame before it releases anything. The first
 * empty frame passes down the MD5 and the emit chain, and then the graph has ended. So a job's last
 * touch of the graph is one that this frame has to wait for. */

enum {
    READ_INPUTS = 3, /* the read before; the MD5 and the emit of the slot's last frame */
    CHAIN_INPUTS = 2 /* the frame itself, and the chain's job before */
};

static void read_job(void *arg);

static void release(struct slot *slot, struct dependency *dependency, task_fn *job)
{
    if (dependency_arrive(dependency))
        slot->encoder->flow->spawn(job, slot);
}

/* Runs a link of a chain, and returns the next frame's slot, or NULL at the end. */
static struct slot *run_link(struct slot *slot, struct dependency *own, void (*step)(struct slot *))
{
    if (slot->frame.count == 0) {
        if (dependency_arrive(&slot->encoder->to_finish))
            slot->encoder->flow->finish();
        return NULL;
    }
    dependency_arm(own, CHAIN_INPUTS);
    segment(step, slot);
    release(slot, &slot->to_read, read_job);
    return slot->next;
}

static void hash_job(void *arg)
{
    struct slot *slot = arg;
    do
        slot = run_link(slot, &slot->to_hash, encoder_hash);
    while (slot && dependency_arrive(&slot->to_hash));
}

static void emit_chain(struct slot *slot)
{
    while (slot && dependency_arrive(&slot->to_emit))
        slot = run_link(slot, &slot->to_emit, encoder_emit);
}

/* Spawns all branches but the first, which it runs. */
static void fan_out(struct slot *slot, unsigned count, struct dependency *join, task_fn *job)
{
    dependency_arm(join, (int)count);
    for (unsigned i = 1; i < count; i++)
        slot->encoder->flow->spawn(job, &slot->branches[i]);
    job(&slot->branches[0]);
}

static void pack_job(void *arg)
{
    const struct branch *branch = arg;
    struct slot *slot = branch->slot;
    pack(branch->index, branch->index + 1, slot);
    if (!dependency_arrive(&slot->to_seal))
        return;
    segment(seal, slot);
    emit_chain(slot);
}

static void analyse_job(void *arg)
{
    const struct branch *branch = arg;
    struct slot *slot = branch->slot;
    analyse(branch->index, branch->index + 1, slot);
    if (!dependency_arrive(&slot->to_choose))
        return;
    segment(choose, slot);
    fan_out(slot, slot->frame.format.channels, &slot->to_seal, pack_job);
}

static void read_job(void *arg)
{
    struct slot *slot = arg;
    dependency_arm(&slot->to_read, READ_INPUTS);
    segment(encoder_read, slot);
    bool empty = slot->frame.count == 0;
    if (!empty)
        release(slot->next, &slot->next->to_read, read_job);
    release(slot, &slot->to_hash, hash_job);
    if (empty)
        emit_chain(slot);
    else
        fan_out(slot, frame_candidates(&slot->frame.format), &slot->to_choose, analyse_job);
}

static void start_flow(void *graph, const struct flow_ops *ops)
{
    struct encoder *encoder = graph;
    encoder->flow = ops;
    dependency_arm(&encoder->to_finish, 2);
    for (size_t i = 0; i < encoder->slot_count; i++) {
        struct slot *slot = &encoder->slots[i];
        dependency_arm(&slot->to_read, 1);
        dependency_arm(&slot->to_hash, i > 0 ? CHAIN_INPUTS : 1);
        dependency_arm(&slot->to_emit, i > 0 ? CHAIN_INPUTS : 1);
        for (unsigned k = 0; k < FLAC_MAX_CHANNELS; k++)
            slot->branches[k] = (struct branch){slot, k};
    }
    read_job(encoder->slots);
}

/* ---- The scenario -------------------------------------------------------- */

static bool finish(void *graph, struct outcome *outcome, struct failure *failure)
{
    struct encoder *encoder = graph;
    unsigned single = 5; /* read, MD5, choose, seal, emit */
    outcome->segments = (uint64_t)encoder->reader.frames *
                        (single + frame_candidates(&encoder->format) + encoder->format.channels);
    return encoder_finish(encoder, outcome, failure);
}

const struct scenario flac_scenario = {
    .name = "flac",
    .control = "flac-frames",
    .about = "a FLAC encoder: channels side by side, frames in order, the MD5 beside them",
    .defaults = {.width = 4},
    .workload = true,
    .min_grain_ns = FLAC_MIN_GRAIN_NS,
    .max_grain_ns = FLAC_MAX_GRAIN_NS,
    .create = encoder_create,
    .run_serial = encoder_run_serial,
    .run_waiting = run_waiting,
    .start_flow = start_flow,
    .finish = finish,
    .destroy = encoder_destroy,
};
