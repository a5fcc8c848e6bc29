#include "encoder.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { DEFAULT_BLOCK = 4096, FILE_FRAMES_AHEAD = 1024 };

/* The MD5 chain is about a quarter of the work, so more frames in flight would only wait. */
enum { MAX_USEFUL_CORES = 16 };

/* The same on every machine, so that a grain names one graph; g itself is measured. A mean segment
 * of stereo takes roughly 70 ns, and 2 ns for each sample of the block. */
static unsigned block_for(double grain_ns)
{
    if (grain_ns <= 0)
        return DEFAULT_BLOCK;
    double units = fmin(fmax(grain_ns - 70, 0) / 2, FLAC_MAX_BLOCK) / FLAC_MIN_BLOCK;
    /* Keep three significant bits, so that the block divides into partitions. */
    double step = exp2(fmax(floor(log2(fmax(units, 1))) - 2, 0));
    uint64_t block = (uint64_t)(round(units / step) * step) * FLAC_MIN_BLOCK;
    return (unsigned)clamp(block, FLAC_MIN_BLOCK, FLAC_MAX_BLOCK);
}

/* Up to about 15 ms of work for each core, and frames enough to keep fill and drain small, but
 * not so many that an executor with slow hand-offs takes seconds. */
static uint64_t sweep_frames(const struct encoder *encoder)
{
    size_t per_core = clamp((1 << 20) / encoder->block, 24, 2048);
    return sweep_length(encoder->params, per_core * encoder->cores, encoder->slot_count);
}

/* ---- Setting up ---------------------------------------------------------- */

static bool open_input(struct encoder *encoder, struct failure *failure)
{
    const struct graph_params *params = encoder->params;
    if (params->input && params->output)
        return audio_open(&encoder->reader.audio, params->input, failure);
    uint64_t frames = sweep_frames(encoder);
    encoder->writer.latencies_ns = graph_alloc(frames, sizeof(int64_t), failure);
    return encoder->writer.latencies_ns &&
           audio_open_clip(&encoder->reader.audio, params->input, frames * encoder->block, failure);
}

static bool make_slots(struct encoder *encoder, struct failure *failure)
{
    size_t count = encoder->slot_count;
    encoder->window = graph_alloc(2, encoder->block * sizeof(float), failure);
    if (!encoder->window)
        return false;
    encoder->last_window = encoder->window + encoder->block;
    predictor_window(encoder->window, encoder->block);

    size_t frame_size = frame_memory(&encoder->format, encoder->block);
    encoder->slots = graph_alloc(count, sizeof(struct slot) + frame_size, failure);
    if (!encoder->slots)
        return false;
    uint8_t *memory = (uint8_t *)(encoder->slots + count);
    for (size_t i = 0; i < count; i++) {
        struct slot *slot = &encoder->slots[i];
        frame_init(&slot->frame, &encoder->format, encoder->block, memory + i * frame_size);
        slot->encoder = encoder;
        slot->next = &encoder->slots[(i + 1) % count];
    }
    return true;
}

static void write_bytes(struct encoder *encoder, const uint8_t *bytes, size_t size)
{
    FILE *stream = encoder->writer.output.stream;
    if (stream && !encoder->writer.error && fwrite(bytes, 1, size, stream) != size) {
        encoder->writer.error = errno;
        __atomic_store_n(&encoder->stopping, true, __ATOMIC_RELAXED);
    }
}

static bool set_up(struct encoder *encoder, struct failure *failure)
{
    const struct graph_params *params = encoder->params;
    encoder->block = block_for(params->grain_ns);
    encoder->cores = clamp(params->cores, 1, MAX_USEFUL_CORES);
    encoder->slot_count = params->shape.width * encoder->cores;
    if (!open_input(encoder, failure))
        return false;
    encoder->format = encoder->reader.audio.format;
    if (!make_slots(encoder, failure))
        return false;
    if (params->output && !output_open(&encoder->writer.output, params, failure))
        return false;
    MD5Init(&encoder->md5);
    /* Valid as it stands, for a pipe, where the totals cannot be filled in afterwards. */
    uint8_t header[FLAC_HEADER_SIZE];
    stream_header(&(struct stream_info){.format = encoder->format, .block = encoder->block},
                  header);
    write_bytes(encoder, header, sizeof header);
    return true;
}

void *encoder_create(const struct graph_params *params, struct failure *failure)
{
    struct encoder *encoder = graph_alloc(1, sizeof *encoder, failure);
    if (!encoder)
        return NULL;
    encoder->params = params;
    if (set_up(encoder, failure))
        return encoder;
    encoder_destroy(encoder);
    return NULL;
}

void encoder_destroy(void *graph)
{
    struct encoder *encoder = graph;
    output_close(&encoder->writer.output);
    audio_close(&encoder->reader.audio);
    free(encoder->writer.latencies_ns);
    free(encoder->slots);
    free(encoder->window);
    free(encoder);
}

/* ---- Segments ------------------------------------------------------------ */

size_t encoder_frames_ahead(const struct encoder *encoder)
{
    const struct audio *audio = &encoder->reader.audio;
    uint64_t left = encoder->reader.ended ? 0 : audio->length - audio->position;
    uint64_t frames = left / encoder->block + (left % encoder->block > 0);
    return audio->file ? clamp(frames, 0, FILE_FRAMES_AHEAD) : frames;
}

void encoder_read(struct slot *slot)
{
    struct encoder *encoder = slot->encoder;
    struct frame *frame = &slot->frame;
    frame->count = 0;
    if (__atomic_load_n(&encoder->stopping, __ATOMIC_RELAXED))
        encoder->reader.ended = true;
    if (encoder->reader.ended)
        return;

    slot->started_ns = clock_ns();
    unsigned count = encoder->block;
    bool ok = audio_read(&encoder->reader.audio, frame->pcm, &count, &encoder->reader.failure);
    if (ok && count > 0 && encoder->reader.frames > INT32_MAX)
        ok = fail_input(&encoder->reader.failure, "%s needs more than 2^31 frames: raise --grain",
                        encoder->params->input);
    encoder->reader.failed = !ok;
    encoder->reader.ended = !ok || count < encoder->block;
    if (!ok || count == 0)
        return;

    if (count < encoder->block)
        predictor_window(encoder->last_window, count);
    frame->window = count < encoder->block ? encoder->last_window : encoder->window;
    frame->number = encoder->reader.frames++;
    frame->count = count;
}

void encoder_hash(struct slot *slot)
{
    frame_hash(&slot->frame, &slot->encoder->md5);
}

void encoder_code_frame(struct slot *slot)
{
    struct frame *frame = &slot->frame;
    if (frame->count == 0)
        return;
    for (unsigned i = 0; i < frame_candidates(&frame->format); i++)
        frame_analyse(frame, i);
    frame_choose(frame);
    for (unsigned i = 0; i < frame->format.channels; i++)
        frame_pack(frame, i);
    frame_seal(frame);
}

void encoder_emit(struct slot *slot)
{
    struct encoder *encoder = slot->encoder;
    const struct frame *frame = &slot->frame;
    if (frame->count == 0)
        return;
    write_bytes(encoder, frame->bytes, frame->size);

    /* The frame's own checksum stands for its bytes. */
    const uint8_t *crc = frame->bytes + frame->size - 2;
    encoder->writer.digest =
        digest_add(encoder->writer.digest, frame->size << 16 | (size_t)crc[0] << 8 | crc[1]);
    encoder->writer.bytes += frame->size;
    if (frame->number == 0 || frame->size < encoder->writer.smallest)
        encoder->writer.smallest = frame->size;
    if (frame->size > encoder->writer.largest)
        encoder->writer.largest = frame->size;
    if (encoder->writer.latencies_ns)
        encoder->writer.latencies_ns[frame->number] = clock_ns() - slot->started_ns;
}

/* ---- The serial baseline ------------------------------------------------- */

static void (*const serial_steps[])(struct slot *) = {encoder_read, encoder_hash,
                                                      encoder_code_frame, encoder_emit};
enum { READ, HASH, CODE, EMIT, STEPS };

/* No number of cores finishes sooner than the longest chain and the coding of one frame. */
static void measure_span(struct encoder *encoder)
{
    double total[STEPS] = {0};
    while (encoder_frames_ahead(encoder) > 0) {
        int64_t before = clock_ns(), start = clock_ns();
        int64_t clock_cost = start - before;
        for (size_t step = 0; step < STEPS; step++) {
            serial_steps[step](encoder->slots);
            int64_t end = clock_ns();
            total[step] += fmax((double)(end - start - clock_cost), 1);
            start = end;
        }
    }
    encoder->work_ns = total[READ] + total[HASH] + total[CODE] + total[EMIT];
    encoder->span_ns =
        fmax(total[HASH], fmax(total[READ], total[EMIT])) + total[CODE] / encoder->reader.frames;
}

/* One slot serves every frame, and stays in the cache. */
void encoder_run_serial(void *graph)
{
    struct encoder *encoder = graph;
    if (encoder->params->predict)
        measure_span(encoder);
    while (encoder_frames_ahead(encoder) > 0)
        for (size_t step = 0; step < STEPS; step++)
            serial_steps[step](encoder->slots);
}

/* ---- Finishing ----------------------------------------------------------- */

static int by_value(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static void add_metrics(struct encoder *encoder, struct outcome *outcome)
{
    size_t frames = encoder->reader.frames;
    add_metric(outcome, "size", encoder->block);
    add_metric(outcome, "samples", (double)encoder->reader.audio.position);
    add_metric(outcome, "bytes", (double)(FLAC_HEADER_SIZE + encoder->writer.bytes));
    int64_t *latencies = encoder->writer.latencies_ns;
    if (!latencies)
        return;
    qsort(latencies, frames, sizeof *latencies, by_value);
    size_t median = frames / 2, tail = frames * 99 / 100;
    add_metric(outcome, "frame_latency_ns", (double)latencies[median]);
    add_metric(outcome, "frame_latency_p99_ns", (double)latencies[tail]);
}

static bool complete_file(struct encoder *encoder, const struct stream_info *info,
                          struct failure *failure)
{
    struct output *output = &encoder->writer.output;
    if (encoder->writer.error)
        return output_failed(output, encoder->writer.error, failure);
    uint8_t header[FLAC_HEADER_SIZE];
    stream_header(info, header);
    return output_amend(output, header, sizeof header, failure) && output_commit(output, failure);
}

bool encoder_finish(struct encoder *encoder, struct outcome *outcome, struct failure *failure)
{
    if (encoder->reader.failed) {
        *failure = encoder->reader.failure;
        return false;
    }
    struct stream_info info = {.format = encoder->format,
                               .block = encoder->block,
                               .smallest_frame = encoder->writer.smallest,
                               .largest_frame = encoder->writer.largest,
                               .samples = encoder->reader.audio.position};
    MD5Final(info.md5, &encoder->md5);

    outcome->digest = encoder->writer.digest;
    for (size_t i = 0; i < sizeof info.md5; i++)
        outcome->digest = digest_add(outcome->digest, info.md5[i]);
    double cores = (double)encoder->params->cores;
    outcome->ceiling =
        encoder->span_ns > 0 ? fmin(encoder->work_ns / (cores * encoder->span_ns), 1) : 1;
    add_metrics(encoder, outcome);
    return !encoder->writer.output.stream || complete_file(encoder, &info, failure);
}
