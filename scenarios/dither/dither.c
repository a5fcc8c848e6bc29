/* Error diffusion as a wavefront, wired twice. Each row is cut into pieces. A piece follows the one
 * to its left, and the row above must be one piece further on.
 *
 * Row y works in lane y % lane_count, whose errors it overwrites. That is safe with two lanes or
 * more: the row that reads them is then at least a piece ahead. */
#include <math.h>
#include <stdlib.h>

#include "dependency.h"
#include "diffuse.h"
#include "image.h"
#include "workload.h"

/* Roughly. It is the same on every machine, so that a grain names one graph; g is measured. */
#define PIXEL_NS 4.0

enum {
    MIN_PIECE = 8, /* a byte of output */
    MAX_PIECE = 4096,
    GENERATED_WIDTH = 8192,
    GENERATED_HEIGHT = 128,
    /* A sweep's share for each core, whichever is least. */
    SWEEP_PIXELS = 1 << 22,
    SWEEP_PIECES = 1 << 17,
    SWEEP_ROWS = 1 << 11,
    /* Past this many cores a sweep grows only to keep the ramp small, or its serial run would drag.
     */
    SWEEP_CORES = 8,
    RAMP_ROWS = 16
};

struct lane {
    OWN_LINE struct task_signal progress; /* pieces done, over all its rows */
    OWN_LINE int16_t *errors;
    struct dependency *ready; /* one a piece */
    struct dither *dither;
    struct lane *above, *below;
    OWN_LINE size_t row, piece; /* as dependencies: what it does next */
};

struct dither {
    const struct graph_params *params;
    struct image image;
    struct output output;
    size_t rows; /* in a sweep the image repeats, or is cut, to this height */
    size_t piece_width, pieces;
    size_t stride;
    uint8_t *bits;
    const int16_t *no_errors;
    size_t lane_count;
    struct lane *lanes;
    const struct waiting_ops *waiting;
    const struct flow_ops *flow;
};

static struct row row_of(const struct dither *dither, const struct lane *lane, size_t y)
{
    return (struct row){
        .grey = dither->image.pixels + y % dither->image.height * dither->image.width,
        .errors_above = y > 0 ? lane->above->errors : dither->no_errors,
        .errors = lane->errors,
        .bits = dither->bits + y * dither->stride,
    };
}

static void run_piece(const struct dither *dither, const struct row *row, size_t piece)
{
    size_t begin = piece * dither->piece_width;
    diffuse(row, begin, clamp(begin + dither->piece_width, 0, dither->image.width));
    add_cost(dither->params);
}

/* Whole rows, as one would write it with no thought of threads. */
static void run_serial(void *graph)
{
    struct dither *dither = graph;
    for (size_t y = 0; y < dither->rows; y++) {
        struct row row = row_of(dither, &dither->lanes[y % dither->lane_count], y);
        diffuse(&row, 0, dither->image.width);
    }
}

/* ---- In waiting style ---------------------------------------------------- */

static void run_row(size_t y, void *arg)
{
    const struct dither *dither = arg;
    const struct waiting_ops *ops = dither->waiting;
    struct lane *lane = &dither->lanes[y % dither->lane_count];
    struct row row = row_of(dither, lane, y);
    size_t pieces = dither->pieces;
    uint64_t earlier = y / dither->lane_count * pieces;
    uint64_t earlier_above = (y - 1) / dither->lane_count * pieces;

    for (size_t piece = 0; piece < pieces; piece++) {
        if (y > 0)
            ops->wait(&lane->above->progress, earlier_above + clamp(piece + 2, 0, pieces));
        run_piece(dither, &row, piece);
        ops->post(&lane->progress, earlier + piece + 1);
    }
}

static void run_waiting(void *graph, const struct waiting_ops *ops)
{
    struct dither *dither = graph;
    dither->waiting = ops;
    ops->sequence(dither->rows, dither->lane_count, run_row, dither);
}

/* ---- As dependencies ----------------------------------------------------- */

/* The lane's piece before, which for the first is the last of its previous row, and the row above.
 */
enum { PIECE_INPUTS = 2 };

static void lane_job(void *arg);

static void release(struct lane *lane, size_t piece)
{
    if (dependency_arrive(&lane->ready[piece]))
        lane->dither->flow->spawn(lane_job, lane);
}

/* Runs the lane's next piece, and goes on for as long as the one after it is ready. */
static void lane_job(void *arg)
{
    struct lane *lane = arg;
    const struct dither *dither = lane->dither;
    struct lane *below = lane->below;
    struct row row = row_of(dither, lane, lane->row);
    for (;;) {
        size_t y = lane->row, piece = lane->piece;
        bool row_ends = piece + 1 == dither->pieces, last_row = y + 1 == dither->rows;
        bool lane_ends = row_ends && y + dither->lane_count >= dither->rows;
        dependency_arm(&lane->ready[piece], PIECE_INPUTS);
        run_piece(dither, &row, piece);
        lane->piece = row_ends ? 0 : piece + 1;
        lane->row = row_ends ? y + dither->lane_count : y;

        if (last_row && row_ends)
            dither->flow->finish();
        if (!last_row && piece > 0)
            release(below, piece - 1);
        if (!last_row && row_ends)
            release(below, piece);
        /* If the lane has ended, the graph may be gone by now. */
        if (lane_ends || !dependency_arrive(&lane->ready[lane->piece]))
            return;
        if (row_ends)
            row = row_of(dither, lane, lane->row);
    }
}

static void start_flow(void *graph, const struct flow_ops *ops)
{
    struct dither *dither = graph;
    dither->flow = ops;
    for (size_t y = 0; y < dither->lane_count; y++) {
        dither->lanes[y].row = y;
        for (size_t piece = 0; piece < dither->pieces; piece++)
            dependency_arm(&dither->lanes[y].ready[piece], (y > 0) + (piece > 0));
    }
    lane_job(dither->lanes);
}

/* ---- The scenario -------------------------------------------------------- */

/* With no grain asked for, as wide as still leaves each core pieces to spare. */
static size_t piece_width_for(const struct graph_params *params, size_t width)
{
    size_t wanted = params->grain_ns > 0
                        ? (size_t)fmin(params->grain_ns / PIXEL_NS, MAX_PIECE) + MIN_PIECE / 2
                        : clamp(width / (8 * params->cores), 128, MAX_PIECE);
    return clamp(wanted / MIN_PIECE * MIN_PIECE, MIN_PIECE, round_up(width, MIN_PIECE));
}

static size_t sweep_rows(const struct dither *dither)
{
    size_t cores = dither->params->cores;
    size_t share = clamp(SWEEP_PIXELS / dither->image.width, 0, SWEEP_PIECES / dither->pieces);
    size_t rows = clamp(share, 0, SWEEP_ROWS) * clamp(cores, 1, SWEEP_CORES);
    return sweep_length(dither->params, clamp(rows, RAMP_ROWS * cores, SIZE_MAX),
                        dither->params->shape.width * cores);
}

static bool load(struct dither *dither, struct failure *failure)
{
    const struct graph_params *params = dither->params;
    struct image *image = &dither->image;
    /* A sweep reads the whole file once, to check it, and for each sample only what it uses. */
    size_t wanted = params->output || params->predict ? SIZE_MAX : SWEEP_PIXELS;
    if (params->input ? !image_read(image, params->input, wanted, failure)
                      : !image_generate(image, GENERATED_WIDTH, GENERATED_HEIGHT, failure))
        return false;

    dither->piece_width = piece_width_for(params, image->width);
    dither->pieces = round_up(image->width, dither->piece_width) / dither->piece_width;
    dither->rows = image->height;
    if (!params->output) {
        image->height = clamp(SWEEP_PIXELS / image->width, 1, image->height);
        dither->rows = sweep_rows(dither);
    }
    return true;
}

/* One allocation: the lanes, then for each a line of zeros, its errors and its counters. One more
 * row of errors stays zero, for the row above the image. */
static bool make_lanes(struct dither *dither, struct failure *failure)
{
    size_t count = clamp(dither->params->shape.width * dither->params->cores, 2, dither->rows + 1);
    size_t errors = CACHE_LINE + round_up((dither->image.width + 1) * sizeof(int16_t), CACHE_LINE);
    size_t size = errors + round_up(dither->pieces * sizeof(struct dependency), CACHE_LINE);
    dither->lanes = graph_alloc(count + 1, sizeof(struct lane) + size, failure);
    if (!dither->lanes)
        return false;
    dither->lane_count = count;

    uint8_t *memory = (uint8_t *)(dither->lanes + count);
    for (size_t i = 0; i < count; i++, memory += size)
        dither->lanes[i] = (struct lane){.errors = (int16_t *)(memory + CACHE_LINE),
                                         .ready = (struct dependency *)(memory + errors),
                                         .dither = dither,
                                         .above = &dither->lanes[(i + count - 1) % count],
                                         .below = &dither->lanes[(i + 1) % count]};
    dither->no_errors = (int16_t *)(memory + CACHE_LINE);
    return true;
}

static void destroy(void *graph)
{
    struct dither *dither = graph;
    output_close(&dither->output);
    free(dither->image.pixels);
    free(dither->bits);
    free(dither->lanes);
    free(dither);
}

static void *create(const struct graph_params *params, struct failure *failure)
{
    struct dither *dither = graph_alloc(1, sizeof *dither, failure);
    if (!dither)
        return NULL;
    dither->params = params;
    if (load(dither, failure) && make_lanes(dither, failure)) {
        dither->stride = round_up(round_up(dither->image.width, 8) / 8, CACHE_LINE);
        dither->bits = graph_alloc(dither->rows, dither->stride, failure);
    }
    if (dither->bits && (!params->output || output_open(&dither->output, params, failure)))
        return dither;
    destroy(dither);
    return NULL;
}

/* In pixels of work. A row starts two pieces after the one above, at most one row a lane is in
 * flight, and the last core to start does so that lag later than each of the others. */
static double ceiling_of(const struct dither *dither)
{
    double cores = (double)dither->params->cores, rows = (double)dither->rows;
    double width = (double)dither->image.width;
    double lag = fmin(2 * (double)dither->piece_width, width);
    double span = fmax(width + lag * (rows - 1), width * rows / (double)dither->lane_count);
    return width * rows / (cores * fmax(span, width * rows / cores + lag * (cores - 1)));
}

static bool finish(void *graph, struct outcome *outcome, struct failure *failure)
{
    struct dither *dither = graph;
    const uint64_t *words = (const uint64_t *)dither->bits;
    for (size_t i = 0; i < dither->rows * dither->stride / sizeof *words; i++)
        outcome->digest = digest_add(outcome->digest, words[i]);
    outcome->segments = (uint64_t)dither->rows * dither->pieces;
    outcome->ceiling = ceiling_of(dither);
    add_metric(outcome, "size", (double)dither->piece_width);
    add_metric(outcome, "pixels", (double)(dither->image.width * dither->rows));
    return !dither->output.stream ||
           (image_write_bits(&dither->output, dither->bits, dither->image.width, dither->rows,
                             dither->stride, failure) &&
            output_commit(&dither->output, failure));
}

const struct scenario dither_scenario = {
    .name = "dither",
    .about = "Floyd-Steinberg dithering: each row follows the one above, piece by piece",
    .defaults = {.width = 4},
    .workload = true,
    .min_grain_ns = MIN_PIECE * PIXEL_NS,
    .max_grain_ns = MAX_PIECE * PIXEL_NS,
    .create = create,
    .run_serial = run_serial,
    .run_waiting = run_waiting,
    .start_flow = start_flow,
    .finish = finish,
    .destroy = destroy,
};
