/* `fibers` against each other executor, from the blocks that hold both. */
#include "analysis/sweep.h"

#include "support/fields.h"

#include <math.h>
#include <string.h>

static const uint64_t SEED = 1;
static const double LEVEL = 0.9;

static double block_order(const json_t *a, const json_t *b)
{
    double rounds = field_number(a, "round") - field_number(b, "round");
    return rounds != 0 ? rounds : field_number(a, "block") - field_number(b, "block");
}

/* Appends to both curves' points the samples of the blocks that they share, if there are any. */
static void pair_point(const json_t *a, const json_t *b, json_t *paired[2])
{
    json_t *kept[] = {json_array(), json_array()};
    for (size_t i = 0, j = 0; i < json_array_size(a) && j < json_array_size(b);) {
        double order = block_order(json_array_get(a, i), json_array_get(b, j));
        if (order == 0) {
            json_array_append(kept[0], json_array_get(a, i));
            json_array_append(kept[1], json_array_get(b, j));
        }
        i += order <= 0;
        j += order >= 0;
    }
    for (int side = 0; side < 2; side++) {
        if (json_array_size(kept[side]))
            json_array_append(paired[side], kept[side]);
        json_decref(kept[side]);
    }
}

/* `grain_ns` is NAN for g90, which is a figure of the whole curves. */
static json_t *ratio_row(const curve *a, const curve *b, const resampled r[2], double grain_ns,
                         size_t pairs)
{
    bool whole = isnan(grain_ns);
    figure_fn *figure = whole ? figure_crossing : figure_cost;
    double ours = figure(r[0].measured, r[0].count, LEVEL);
    double theirs = figure(r[1].measured, r[1].count, LEVEL);
    double cores = field_number(a->identity, "cores");
    bool counts = cores == 1 || r[0].measured[0].efficiency * cores > 1;
    if (whole)
        counts = isfinite(ours + theirs) && ours != r[0].measured[0].g_ns &&
                 theirs != r[1].measured[0].g_ns;

    json_t *row = json_copy(a->identity);
    json_object_update_new(row,
                           json_pack("{ss so ss ss ss sb sb sI}", "metric", whole ? "g90" : "c",
                                     "grain_ns", number_or_null(grain_ns), "executor", a->executor,
                                     "against", b->executor, "role", b->role, "best_peer", false,
                                     "counts", counts, "pairs", (json_int_t)pairs));
    field_set_number(row, "value_ns", ours);
    field_set_number(row, "against_ns", theirs);
    field_set_estimate(row, "ratio", "ratio_ci", figure_ratio(&r[0], &r[1], figure, LEVEL));
    field_set_number(row, "efficiency", whole ? NAN : r[0].measured[0].efficiency);
    field_set_number(row, "against_efficiency", whole ? NAN : r[1].measured[0].efficiency);
    return row;
}

static void add_pair(json_t *rows, const curve *a, const curve *b)
{
    json_t *paired[] = {json_array(), json_array()};
    size_t i;
    const json_t *samples;
    json_array_foreach (a->points, i, samples)
        pair_point(samples, curve_point(b, point_grain(samples)), paired);
    size_t pairs = 0;
    for (size_t p = 0; p < json_array_size(paired[0]); p++) {
        const json_t *ours = json_array_get(paired[0], p);
        resampled r[] = {point_resample(ours, SEED),
                         point_resample(json_array_get(paired[1], p), SEED)};
        json_array_append_new(rows, ratio_row(a, b, r, point_grain(ours), json_array_size(ours)));
        pairs += json_array_size(ours);
        resampled_free(&r[0]);
        resampled_free(&r[1]);
    }
    if (json_array_size(paired[0]) > 1) {
        resampled r[] = {curve_resample(paired[0], SEED), curve_resample(paired[1], SEED)};
        json_array_append_new(rows, ratio_row(a, b, r, NAN, pairs));
        resampled_free(&r[0]);
        resampled_free(&r[1]);
    }
    json_decref(paired[0]);
    json_decref(paired[1]);
}

static void mark_best_peers(const json_t *rows)
{
    json_t *best = json_object(); /* by grain */
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        char grain[32];
        snprintf(grain, sizeof grain, "%a", field_number(row, "grain_ns"));
        double value = field_number(row, "against_ns");
        if (field_is(row, "role", "peer") && !isnan(value) &&
            !(field_number(json_object_get(best, grain), "against_ns") <= value))
            json_object_set(best, grain, row);
    }
    const char *grain;
    json_object_foreach (best, grain, row)
        json_object_set_new(row, "best_peer", json_true());
    json_decref(best);
}

static const curve *find_executor(const curve *curves, size_t count, const char *name,
                                  size_t length)
{
    for (const curve *c = curves; c < curves + count; c++)
        if (strlen(c->executor) == length && strncmp(c->executor, name, length) == 0)
            return c;
    return NULL;
}

void add_ratios(json_t *ratios, const curve *curves, size_t count)
{
    const curve *fibers = find_executor(curves, count, "fibers", strlen("fibers"));
    json_t *rows = json_array();
    for (const curve *other = curves; other < curves + count; other++) {
        /* The copy that --twice makes is set against its original. */
        const char *suffix = strstr(other->executor, "-again");
        const curve *ours = suffix ? find_executor(curves, count, other->executor,
                                                   (size_t)(suffix - other->executor))
                                   : fibers;
        if (ours && ours != other)
            add_pair(rows, ours, other);
    }
    mark_best_peers(rows);
    json_array_extend(ratios, rows);
    json_decref(rows);
}
