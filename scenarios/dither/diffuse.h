/* The arithmetic of Floyd-Steinberg dithering. */
#ifndef DITHER_DIFFUSE_H
#define DITHER_DIFFUSE_H

#include <stddef.h>
#include <stdint.h>

/* An error is a pixel's corrected grey less the black or white that it became. Both rows of errors
 * have a zero before their first pixel and after their last. */
struct row {
    const uint8_t *grey;
    const int16_t *errors_above;
    int16_t *errors;
    uint8_t *bits; /* the leftmost pixel highest, 1 for white */
};

/* Dithers pixels `begin` to `end` - 1; `begin` is a multiple of 8. This row must be done up to
 * `begin`, and the row above up to and including `end`. */
void diffuse(const struct row *row, size_t begin, size_t end);

#endif
