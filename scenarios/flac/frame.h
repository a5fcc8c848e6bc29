/* The steps that turn a block of samples into a FLAC frame (RFC 9639, section 9), and the stream's
 * header. The steps know nothing of threads: the wirings decide what runs beside what.
 *
 *     fill pcm -> frame_analyse, each candidate -> frame_choose -> frame_pack, each channel
 *              -> frame_seal
 */
#ifndef FLAC_FRAME_H
#define FLAC_FRAME_H

#include <md5.h>

#include "subframe.h"
#include "tasks.h"

enum {
    FLAC_MAX_CHANNELS = 8,
    FLAC_MAX_RATE = (1 << 20) - 1,
    FLAC_MIN_BLOCK = 16,
    FLAC_MAX_BLOCK = 65535,
    FLAC_HEADER_SIZE = 42
};

struct audio_format {
    unsigned rate;
    unsigned channels;
    unsigned depth; /* 8, 16 or 24 */
};

/* A signal that may become a subframe. Different cores write neighbouring candidates. */
struct candidate {
    OWN_LINE struct subframe subframe;
    int32_t *samples;
    uint8_t *packed;
    size_t packed_bits;
};

struct frame {
    struct audio_format format;
    /* Set by whoever fills `pcm`. */
    uint32_t number;
    unsigned count;
    const float *window;
    int32_t *pcm; /* interleaved, in the high bits of each word */

    unsigned mode; /* which candidates become the channels; 0: the channels themselves */
    uint8_t *bytes;
    size_t size;
    struct candidate candidates[FLAC_MAX_CHANNELS];
};

/* For blocks of up to `block` samples. `memory` is frame_memory bytes, and starts a cache line. */
size_t frame_memory(const struct audio_format *format, unsigned block);
void frame_init(struct frame *frame, const struct audio_format *format, unsigned block,
                uint8_t *memory);

/* Left, right, mid and side for stereo, and otherwise the channels. */
static inline unsigned frame_candidates(const struct audio_format *format)
{
    return format->channels == 2 ? 4 : format->channels;
}

void frame_analyse(struct frame *frame, unsigned candidate);
void frame_choose(struct frame *frame);
void frame_pack(struct frame *frame, unsigned channel);
/* Joins header, subframes and checksum in `bytes`. */
void frame_seal(struct frame *frame);

/* Adds the frame's samples to the stream's MD5. Needs only `pcm`. */
void frame_hash(const struct frame *frame, MD5_CTX *md5);

struct stream_info {
    struct audio_format format;
    unsigned block;
    size_t smallest_frame, largest_frame; /* 0: unknown */
    uint64_t samples;
    uint8_t md5[MD5_DIGEST_LENGTH];
};

void stream_header(const struct stream_info *info, uint8_t bytes[FLAC_HEADER_SIZE]);

#endif
