#include "image.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* libpng reports an error by calling this, which must not return. */
static void on_error(png_structp png, png_const_charp message)
{
    fail_run(png_get_error_ptr(png), "%s", message);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that do not hold pixels. */
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

/* ---- Reading ------------------------------------------------------------- */

struct reader {
    const char *path;
    FILE *file;
    png_structp png;
    png_infop info;
    uint8_t *row;
};

/* The luma of ITU-R BT.601, and anything transparent laid over white. */
static uint8_t grey_of(const uint8_t *pixel, unsigned channels)
{
    unsigned grey = pixel[0];
    if (channels >= 3)
        grey = (19595U * pixel[0] + 38470U * pixel[1] + 7471U * pixel[2] + 32768) >> 16;
    if (channels % 2 == 0)
        grey = 255 - ((255 - grey) * pixel[channels - 1] + 127) / 255;
    return (uint8_t)grey;
}

/* The pixels that one pass of the file holds: every pixel, unless it is interlaced. */
struct lattice {
    size_t left, top, across, down;
};

static void read_pass(struct reader *reader, struct image *image, struct lattice at, size_t rows)
{
    unsigned channels = png_get_channels(reader->png, reader->info);
    for (size_t y = at.top; y < rows && at.left < image->width; y += at.down) {
        png_read_row(reader->png, reader->row, NULL);
        if (y >= image->height)
            continue;
        uint8_t *out = image->pixels + y * image->width;
        if (channels == 1 && at.across == 1) {
            memcpy(out, reader->row, image->width);
            continue;
        }
        const uint8_t *pixel = reader->row;
        for (size_t x = at.left; x < image->width; x += at.across, pixel += channels)
            out[x] = grey_of(pixel, channels);
    }
}

static bool decode(struct reader *reader, struct image *image, size_t max_pixels,
                   struct failure *failure)
{
    png_init_io(reader->png, reader->file);
    png_set_user_limits(reader->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours has a message */
    png_set_keep_unknown_chunks(reader->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* all but tRNS */
    png_read_info(reader->png, reader->info);
    size_t width = png_get_image_width(reader->png, reader->info);
    size_t height = png_get_image_height(reader->png, reader->info);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE || height > IMAGE_MAX_PIXELS / width)
        return fail_input(failure, "%s is %zu x %zu pixels; the limit is %d a side and %d in all",
                          reader->path, width, height, IMAGE_MAX_SIDE, IMAGE_MAX_PIXELS);
    png_set_expand(reader->png); /* to 8 bits a channel, with transparent colours as alpha */
    png_set_scale_16(reader->png);
    png_read_update_info(reader->png, reader->info);

    image->width = width;
    image->height = max_pixels / width < height ? max_pixels / width + 1 : height;
    image->pixels = malloc(width * image->height);
    reader->row = malloc(png_get_rowbytes(reader->png, reader->info));
    if (!image->pixels || !reader->row)
        return fail_run(failure, "no memory for %zu x %zu pixels", width, image->height);

    if (png_get_interlace_type(reader->png, reader->info) == PNG_INTERLACE_NONE)
        read_pass(reader, image, (struct lattice){0, 0, 1, 1}, image->height);
    else
        for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
            read_pass(reader, image,
                      (struct lattice){PNG_PASS_START_COL(pass), PNG_PASS_START_ROW(pass),
                                       PNG_PASS_COL_OFFSET(pass), PNG_PASS_ROW_OFFSET(pass)},
                      height);
    if (image->height == height)
        png_read_end(reader->png, NULL);
    return true;
}

static bool try_to_decode(struct reader *reader, struct image *image, size_t max_pixels,
                          struct failure *failure)
{
    if (!setjmp(png_jmpbuf(reader->png)))
        return decode(reader, image, max_pixels, failure);
    struct failure cause = *failure;
    if (ferror(reader->file))
        return fail_input(failure, "cannot read %s: %s", reader->path, strerror(errno));
    if (feof(reader->file))
        return fail_input(failure, "%s is truncated: it ends before the PNG does", reader->path);
    return fail_input(failure, "cannot read %s as a PNG: %s", reader->path, cause.text);
}

bool image_read(struct image *image, const char *path, size_t max_pixels, struct failure *failure)
{
    *image = (struct image){0};
    struct reader reader = {.path = path, .file = fopen(path, "re")};
    if (!reader.file)
        return fail_input(failure, "cannot read %s: %s", path, strerror(errno));
    reader.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, failure, on_error, on_warning);
    reader.info = png_create_info_struct(reader.png);
    bool ok = reader.info ? try_to_decode(&reader, image, max_pixels, failure)
                          : fail_run(failure, "cannot start libpng");
    png_destroy_read_struct(&reader.png, &reader.info, NULL);
    free(reader.row);
    (void)fclose(reader.file);
    return ok;
}

/* ---- Generating ---------------------------------------------------------- */

bool image_generate(struct image *image, size_t width, size_t height, struct failure *failure)
{
    *image = (struct image){width, height, graph_alloc(height, width, failure)};
    if (!image->pixels)
        return false;
    uint8_t *pixel = image->pixels;
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++) {
            uint32_t ripple = (x * x + 9 * y * y) >> 12 & 63;
            uint32_t grain = (x * 0x9e3779b1U ^ y * 0x85ebca6bU) >> 28;
            *pixel++ = (uint8_t)((x >> 4) % 176 + ripple + grain);
        }
    return true;
}

/* ---- Writing ------------------------------------------------------------- */

static bool encode(png_structp png, png_infop info, const uint8_t *bits, size_t width,
                   size_t height, size_t stride)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_user_limits(png, IMAGE_MAX_SIDE, IMAGE_MAX_SIDE);
    png_set_IHDR(png, info, (png_uint_32)width, (png_uint_32)height, 1, PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, 1); /* dithered pixels hardly repay a longer search */
    png_write_info(png, info);
    for (size_t y = 0; y < height; y++)
        png_write_row(png, bits + y * stride);
    png_write_end(png, NULL);
    return true;
}

bool image_write_bits(struct output *output, const uint8_t *bits, size_t width, size_t height,
                      size_t stride, struct failure *failure)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, failure, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    if (info)
        png_init_io(png, output->stream);
    bool ok = info ? encode(png, info, bits, width, height, stride)
                   : fail_run(failure, "cannot start libpng");
    if (ferror(output->stream))
        ok = output_failed(output, errno, failure);
    png_destroy_write_struct(&png, &info);
    return ok;
}
