#include "frame.h"

#include <pthread.h>

#include "bits.h"
#include "simd.h"

enum { LEFT, RIGHT, MID, SIDE };

/* ---- Checksums ----------------------------------------------------------- */

enum { CRC_STRIDE = 16 };

static uint8_t crc8_table[256];
/* Row k holds the CRC of a byte that k zero bytes follow, so a step can take many bytes. */
static uint16_t crc16_table[CRC_STRIDE][256];

static unsigned crc_of_byte(unsigned byte, unsigned polynomial, unsigned width)
{
    unsigned crc = byte << (width - 8);
    for (int bit = 0; bit < 8; bit++)
        crc = crc << 1 ^ (crc >> (width - 1) ? polynomial : 0);
    return crc;
}

static uint16_t crc16_add(uint16_t crc, uint8_t byte)
{
    return (uint16_t)(crc << 8 ^ crc16_table[0][crc >> 8 ^ byte]);
}

static void fill_crc_tables(void)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        crc8_table[byte] = (uint8_t)crc_of_byte(byte, 0x107, 8);
        crc16_table[0][byte] = (uint16_t)crc_of_byte(byte, 0x18005, 16);
    }
    for (unsigned row = 1; row < CRC_STRIDE; row++)
        for (unsigned byte = 0; byte < 256; byte++)
            crc16_table[row][byte] = crc16_add(crc16_table[row - 1][byte], 0);
}

static uint8_t crc8(const uint8_t *bytes, size_t size)
{
    uint8_t crc = 0;
    for (size_t i = 0; i < size; i++)
        crc = crc8_table[crc ^ bytes[i]];
    return crc;
}

static uint16_t crc16(const uint8_t *bytes, size_t size)
{
    uint16_t crc = 0;
    for (; size >= CRC_STRIDE; bytes += CRC_STRIDE, size -= CRC_STRIDE) {
        uint16_t rest = 0;
        for (size_t i = 2; i < CRC_STRIDE; i++)
            rest ^= crc16_table[CRC_STRIDE - 1 - i][bytes[i]];
        crc = rest ^ crc16_table[CRC_STRIDE - 1][bytes[0] ^ crc >> 8] ^
              crc16_table[CRC_STRIDE - 2][bytes[1] ^ (crc & 0xff)];
    }
    for (size_t i = 0; i < size; i++)
        crc = crc16_add(crc, bytes[i]);
    return crc;
}

SPECIALISED void narrow_to(size_t width, const int32_t *pcm, size_t count, uint8_t *restrict bytes)
{
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < width; k++)
            bytes[i * width + k] = (uint8_t)((uint32_t)pcm[i] >> 8 * (4 - width + k));
}

/* The MD5 is of the interleaved samples, each in as few bytes as hold it, low byte first. */
VECTORISED static void narrow(size_t width, const int32_t *pcm, size_t count, uint8_t *bytes)
{
    if (width == 1)
        narrow_to(1, pcm, count, bytes);
    else if (width == 2)
        narrow_to(2, pcm, count, bytes);
    else
        narrow_to(3, pcm, count, bytes);
}

void frame_hash(const struct frame *frame, MD5_CTX *md5)
{
    uint8_t bytes[3 * CHUNK];
    size_t width = frame->format.depth / 8;
    size_t total = (size_t)frame->count * frame->format.channels;
    for (size_t start = 0; start < total; start += CHUNK) {
        size_t count = total - start < CHUNK ? total - start : CHUNK;
        narrow(width, frame->pcm + start, count, bytes);
        MD5Update(md5, bytes, count * width);
    }
}

/* ---- Memory -------------------------------------------------------------- */

static size_t whole_lines(size_t size)
{
    return (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

static size_t samples_memory(unsigned block)
{
    return whole_lines(block * sizeof(int32_t));
}

static size_t packed_memory(const struct audio_format *format, unsigned block)
{
    return whole_lines(subframe_capacity(block, format->depth + 1));
}

size_t frame_memory(const struct audio_format *format, unsigned block)
{
    /* The candidates, then pcm and the sealed frame, which has a line more for header and CRC. */
    size_t channel = samples_memory(block) + packed_memory(format, block);
    return (frame_candidates(format) + format->channels) * channel + CACHE_LINE;
}

void frame_init(struct frame *frame, const struct audio_format *format, unsigned block,
                uint8_t *memory)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_tables);

    *frame = (struct frame){.format = *format};
    for (size_t i = 0; i < frame_candidates(format); i++) {
        frame->candidates[i].samples = (int32_t *)memory;
        frame->candidates[i].packed = memory + samples_memory(block);
        memory += samples_memory(block) + packed_memory(format, block);
    }
    frame->pcm = (int32_t *)memory;
    frame->bytes = memory + format->channels * samples_memory(block);
}

/* ---- Channels ------------------------------------------------------------ */

static const struct {
    unsigned assignment, candidate[2];
} stereo_modes[] = {
    {1, {LEFT, RIGHT}},
    {8, {LEFT, SIDE}},
    {9, {SIDE, RIGHT}},
    {10, {MID, SIDE}},
};

VECTORISED static void extract(const struct frame *frame, size_t candidate, int32_t *restrict out)
{
    const int32_t *pcm = frame->pcm;
    size_t count = frame->count, channels = frame->format.channels;
    unsigned unused = 32 - frame->format.depth;

    if (channels != 2)
        for (size_t i = 0; i < count; i++)
            out[i] = pcm[i * channels + candidate] >> unused;
    else if (candidate == MID)
        for (size_t i = 0; i < count; i++)
            out[i] = ((pcm[2 * i] >> unused) + (pcm[2 * i + 1] >> unused)) >> 1;
    else if (candidate == SIDE)
        for (size_t i = 0; i < count; i++)
            out[i] = (pcm[2 * i] >> unused) - (pcm[2 * i + 1] >> unused);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = pcm[2 * i + candidate] >> unused;
}

void frame_analyse(struct frame *frame, unsigned candidate)
{
    struct candidate *c = &frame->candidates[candidate];
    bool side = frame->format.channels == 2 && candidate == SIDE;
    extract(frame, candidate, c->samples);
    subframe_analyse(&c->subframe, c->samples, frame->count, frame->format.depth + side,
                     frame->window);
}

void frame_choose(struct frame *frame)
{
    frame->mode = 0;
    if (frame->format.channels != 2)
        return;
    uint64_t fewest = UINT64_MAX;
    for (unsigned mode = 0; mode < sizeof stereo_modes / sizeof *stereo_modes; mode++) {
        const unsigned *pair = stereo_modes[mode].candidate;
        uint64_t bits = frame->candidates[pair[0]].subframe.estimated_bits +
                        frame->candidates[pair[1]].subframe.estimated_bits;
        if (bits < fewest) {
            fewest = bits;
            frame->mode = mode;
        }
    }
}

static struct candidate *chosen(struct frame *frame, unsigned channel)
{
    bool stereo = frame->format.channels == 2;
    return &frame->candidates[stereo ? stereo_modes[frame->mode].candidate[channel] : channel];
}

void frame_pack(struct frame *frame, unsigned channel)
{
    struct candidate *c = chosen(frame, channel);
    c->packed_bits = subframe_pack(&c->subframe, c->packed);
}

/* ---- Headers ------------------------------------------------------------- */

/* A header field: a code, and for an uncommon value the bits that follow the frame number. */
struct field {
    unsigned code, extra, extra_bits;
};

static struct field block_field(unsigned count)
{
    static const unsigned common[16] = {0,   192, 576,  1152, 2304, 4608, 0,     0,
                                        256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    for (unsigned code = 0; code < 16; code++)
        if (common[code] == count)
            return (struct field){.code = code};
    return count <= 256 ? (struct field){6, count - 1, 8} : (struct field){7, count - 1, 16};
}

static struct field rate_field(unsigned rate)
{
    static const unsigned common[12] = {0,     88200, 176400, 192000, 8000,  16000,
                                        22050, 24000, 32000,  44100,  48000, 96000};
    for (unsigned code = 0; code < 12; code++)
        if (common[code] == rate)
            return (struct field){.code = code};
    if (rate % 1000 == 0 && rate / 1000 <= UINT8_MAX)
        return (struct field){12, rate / 1000, 8};
    if (rate <= UINT16_MAX)
        return (struct field){13, rate, 16};
    if (rate % 10 == 0 && rate / 10 <= UINT16_MAX)
        return (struct field){14, rate / 10, 16};
    return (struct field){.code = 0}; /* only the stream's header has it */
}

/* As UTF-8 codes a character, but up to 31 bits: a code of n bytes holds 5 n + 1 of them. */
static void put_frame_number(struct bits *out, uint32_t number)
{
    if (number < 0x80) {
        bits_put(out, number, 8);
        return;
    }
    unsigned bytes = 2;
    while (number >> (5 * bytes + 1))
        bytes++;
    bits_put(out, (0xff00U >> bytes & 0xff) | number >> 6 * (bytes - 1), 8);
    while (--bytes > 0)
        bits_put(out, 0x80 | (number >> 6 * (bytes - 1) & 0x3f), 8);
}

static void put_frame_header(struct bits *out, const struct frame *frame)
{
    const struct audio_format *format = &frame->format;
    struct field block = block_field(frame->count), rate = rate_field(format->rate);
    bits_put(out, 0xfff8, 16); /* the sync code of a stream with a fixed block size */
    bits_put(out, block.code, 4);
    bits_put(out, rate.code, 4);
    bits_put(out, frame->mode ? stereo_modes[frame->mode].assignment : format->channels - 1, 4);
    bits_put(out, format->depth == 8 ? 1 : format->depth == 16 ? 4 : 6, 3);
    bits_put(out, 0, 1);
    put_frame_number(out, frame->number);
    if (block.extra_bits)
        bits_put(out, block.extra, block.extra_bits);
    if (rate.extra_bits)
        bits_put(out, rate.extra, rate.extra_bits);
    bits_put(out, crc8(frame->bytes, (size_t)(out->next - frame->bytes)), 8);
}

void frame_seal(struct frame *frame)
{
    struct bits out = bits_at(frame->bytes);
    put_frame_header(&out, frame);
    for (unsigned channel = 0; channel < frame->format.channels; channel++) {
        const struct candidate *c = chosen(frame, channel);
        bits_append(&out, c->packed, c->packed_bits);
    }
    size_t size = (bits_written(&out, frame->bytes) + 7) / 8;
    out = bits_at(frame->bytes + size);
    bits_put(&out, crc16(frame->bytes, size), 16);
    frame->size = size + 2;
}

void stream_header(const struct stream_info *info, uint8_t bytes[FLAC_HEADER_SIZE])
{
    uint8_t header[FLAC_HEADER_SIZE + BITS_SLACK] = "fLaC";
    struct bits out = bits_at(header + 4);
    bits_put(&out, 0x80, 8); /* the stream info, and the last metadata block */
    bits_put(&out, FLAC_HEADER_SIZE - 8, 24);
    bits_put(&out, info->block, 16); /* a short last block does not count as the smallest */
    bits_put(&out, info->block, 16);
    bits_put(&out, info->smallest_frame, 24);
    bits_put(&out, info->largest_frame, 24);
    bits_put(&out, info->format.rate, 20);
    bits_put(&out, info->format.channels - 1, 3);
    bits_put(&out, info->format.depth - 1, 5);
    bits_put(&out, info->samples >> 36 ? 0 : info->samples, 36);
    memcpy(out.next, info->md5, sizeof info->md5);
    memcpy(bytes, header, FLAC_HEADER_SIZE);
}
