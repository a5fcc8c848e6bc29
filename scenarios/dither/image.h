/* Grey images in, black-and-white images out. */
#ifndef DITHER_IMAGE_H
#define DITHER_IMAGE_H

#include "output.h"

#define IMAGE_MAX_SIDE 1000000
#define IMAGE_MAX_PIXELS 1000000000

/* A byte a pixel, 0 for black. Release `pixels` with free, after a failure too. */
struct image {
    size_t width, height;
    uint8_t *pixels;
};

/* Reads any kind of PNG as grey. It stops after about `max_pixels`, in whole rows, and the image
 * is then that much shorter. */
bool image_read(struct image *image, const char *path, size_t max_pixels, struct failure *failure);

/* Ramps and ripples, with grain. */
bool image_generate(struct image *image, size_t width, size_t height, struct failure *failure);

/* Writes rows of one bit a pixel, the leftmost highest and 1 for white, `stride` bytes apart. */
bool image_write_bits(struct output *output, const uint8_t *bits, size_t width, size_t height,
                      size_t stride, struct failure *failure);

#endif
