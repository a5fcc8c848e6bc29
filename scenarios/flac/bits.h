/* Writes a bit stream, most significant bit first, into memory that the caller has sized. */
#ifndef FLAC_BITS_H
#define FLAC_BITS_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    BITS_MAX_WIDTH = 56, /* with 7 pending bits, still less than a word */
    BITS_SLACK = 8       /* bytes past the end that a write may touch */
};

struct bits {
    uint8_t *next;    /* the byte that is not yet full */
    uint64_t recent;  /* its low `pending` bits belong to that byte */
    unsigned pending; /* 0 to 7 */
};

static inline struct bits bits_at(uint8_t *start)
{
    return (struct bits){.next = start};
}

/* `width` is 1 to BITS_MAX_WIDTH, and `value` fits it. Storing a whole word each time is faster
 * than a branch that cannot be predicted, and keeps the last byte padded with zeros. */
static inline void bits_put(struct bits *out, uint64_t value, unsigned width)
{
    out->recent = out->recent << width | value;
    out->pending += width;
    uint64_t word = htobe64(out->recent << (64 - out->pending));
    memcpy(out->next, &word, sizeof word);
    out->next += out->pending / 8;
    out->pending %= 8;
}

static inline void bits_put_signed(struct bits *out, int32_t value, unsigned width)
{
    bits_put(out, (uint64_t)(int64_t)value & ((UINT64_C(1) << width) - 1), width);
}

/* Appends the first `count` bits at `source`, which has BITS_SLACK bytes to spare. */
static inline void bits_append(struct bits *out, const uint8_t *source, size_t count)
{
    while (count > 0) {
        unsigned width = count < BITS_MAX_WIDTH ? (unsigned)count : BITS_MAX_WIDTH;
        uint64_t word;
        memcpy(&word, source, sizeof word);
        bits_put(out, be64toh(word) >> (64 - width), width);
        source += BITS_MAX_WIDTH / 8;
        count -= width;
    }
}

static inline size_t bits_written(const struct bits *out, const uint8_t *start)
{
    return (size_t)(out->next - start) * 8 + out->pending;
}

#endif
