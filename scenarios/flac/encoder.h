/* One run of the FLAC encoder: its input, its output, a ring of frames, and the segments that every
 * wiring is made of. */
#ifndef FLAC_ENCODER_H
#define FLAC_ENCODER_H

#include "audio.h"
#include "dependency.h"
#include "output.h"
#include "workload.h"

/* The grains of the smallest and the largest block; see block_for. */
#define FLAC_MIN_GRAIN_NS 100.0
#define FLAC_MAX_GRAIN_NS 120e3

struct encoder;

struct padded_signal {
    OWN_LINE struct task_signal signal;
};

/* Frame i lives in slot i % slot_count. */
struct slot {
    struct frame frame; /* its count is 0 once the input has ended or the run has failed */
    struct encoder *encoder;
    struct slot *next;
    int64_t started_ns;

    /* In waiting style. Each is posted once a frame, for the one task named. */
    struct padded_signal read;     /* the next frame */
    struct padded_signal filled;   /* this frame's MD5 */
    struct padded_signal hashed;   /* the next frame's MD5 */
    struct padded_signal released; /* the slot's next frame */
    struct padded_signal emitted;  /* the next frame */

    /* As dependencies. */
    OWN_LINE struct dependency to_read;
    struct dependency to_hash, to_choose, to_seal, to_emit;
    struct branch {
        struct slot *slot;
        unsigned index;
    } branches[FLAC_MAX_CHANNELS];

    /* In the control: one more than the index of the last frame that was coded here. */
    uint64_t coded;
};

struct encoder {
    const struct graph_params *params;
    struct audio_format format;
    unsigned block;
    float *window, *last_window;
    size_t cores; /* those that it provides frames for */
    size_t slot_count;
    struct slot *slots;
    const struct waiting_ops *waiting;
    const struct flow_ops *flow;
    uint64_t first_frame; /* of the frames that the wiring is working on */
    struct dependency to_finish;
    bool stopping; /* atomic: a write has failed, so read no more */

    /* The three serial chains. Each belongs to the frame whose turn it is. */
    OWN_LINE struct {
        struct audio audio;
        uint32_t frames;
        bool ended, failed;
        struct failure failure;
    } reader;
    OWN_LINE MD5_CTX md5;
    OWN_LINE struct {
        struct output output;
        int error;
        uint64_t digest, bytes;
        size_t smallest, largest;
        int64_t *latencies_ns; /* one a frame, in a sweep */
    } writer;

    /* From a serial run with params->predict: all the work, and its longest path. */
    double work_ns, span_ns;
};

/* The hooks of a scenario. The shape's width is the number of slots for each core. */
void *encoder_create(const struct graph_params *params, struct failure *failure);
void encoder_run_serial(void *graph);
bool encoder_finish(struct encoder *encoder, struct outcome *outcome, struct failure *failure);
void encoder_destroy(void *graph);

/* How many more frames to start: all that are left of a clip, and a bounded number of a file,
 * which may end early. 0 at the end. Call it while no frame is being read. */
size_t encoder_frames_ahead(const struct encoder *encoder);

/* In order of frames. They do nothing for an empty frame. */
void encoder_read(struct slot *slot);
void encoder_hash(struct slot *slot);
void encoder_emit(struct slot *slot);

/* From analysis to seal, in one piece. Does nothing for an empty frame. */
void encoder_code_frame(struct slot *slot);

#endif
