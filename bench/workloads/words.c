#include "words.h"

#include <stdarg.h>
#include <stdlib.h>

#include "model.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/units.h"

/* Speed-ups that are closer than this count as equal, whatever their intervals. */
#define MARGIN 0.02

static double number(const json_t *object, const char *key)
{
    return field_number(object, key);
}

static const json_t *points_of(const json_t *series)
{
    return json_object_get(series, "points");
}

bool is_control(const json_t *series)
{
    return json_is_true(json_object_get(series, "control"));
}

static const json_t *faster_of(const json_t *a, const json_t *b)
{
    return isnan(number(a, "speedup")) || number(b, "speedup") > number(a, "speedup") ? b : a;
}

const json_t *best_point(const json_t *series)
{
    const json_t *best = NULL, *point;
    size_t i;
    json_array_foreach (points_of(series), i, point)
        best = faster_of(best, point);
    return best;
}

/* The point of `series` with the grain of `other`, or NULL. */
static const json_t *beside(const json_t *series, const json_t *other)
{
    const json_t *point;
    size_t i;
    json_array_foreach (points_of(series), i, point)
        if (number(point, "grain_ns") == number(other, "grain_ns"))
            return point;
    return NULL;
}

/* Whether `a` is clearly faster: by the margin, and with the intervals, if any, apart. */
static bool beats(estimate a, estimate b)
{
    return a.value > b.value * (1 + MARGIN) && fmin(a.low, a.value) > fmax(b.high, b.value);
}

static estimate speedup(const json_t *point)
{
    return field_estimate(point, "speedup", "speedup_ci");
}

PRINTF_LIKE(2) static void say(json_t *sentences, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_array_append_new(sentences, json_vsprintf(format, args));
    va_end(args);
}

/* ---- Explaining an error ------------------------------------------------- */

static const json_t *nearest_in_g(const json_t *curve, double g)
{
    const json_t *nearest = NULL, *point;
    size_t i;
    json_array_foreach (points_of(curve), i, point)
        if (!nearest ||
            fabs(log(number(point, "g_ns") / g)) < fabs(log(number(nearest, "g_ns") / g)))
            nearest = point;
    return nearest;
}

/* The first cause that the samples support. Failing that, a `difference` between the graphs. */
static char *cause_of_error(const json_t *point, const json_t *model, const char *difference)
{
    const char *synthetic = field_text(model, "scenario");
    double cores = number(model, "cores"), g = number(point, "g_ns");
    double error = number(point, "error"), ceiling = number(point, "ceiling");
    const json_t *near = nearest_in_g(model, g);

    double local = model_speedup(cores, g, number(near, "c_ns"), ceiling);
    if (fabs(number(point, "speedup") / local - 1) < fmin(fabs(error) / 2, LARGE_ERROR))
        return format_text("One c does not describe this executor: near that g, %s itself pays %s, "
                           "which would predict %s.",
                           synthetic, show_duration(number(near, "c_ns")).text,
                           show_number(local).text);

    if (error < 0 && ceiling < 1.5 * cores * g / (g + number(point, "model_c_ns")) &&
        ceiling < 0.9 * cores)
        return format_text("The graph's span allows only %s there. With so little to run side by "
                           "side, every hand-off delays the critical path, which the cap ignores.",
                           show_number(ceiling).text);

    double here = number(point, "suspended_share"), there = number(near, "suspended_share");
    bool rarer = here < there / 2 && there > 0.02, commoner = here > there * 2 && here > 0.02;
    if (error > 0 ? rarer : commoner)
        return format_text("Here %s of the waits really suspend, against %s on %s, and the others "
                           "cost next to nothing.",
                           show_percent(here).text, show_percent(there).text, synthetic);
    return format_text("The samples do not single out a cause; the likely one is that %s.",
                       difference);
}

void explain_error(char **text, const struct program *program, const json_t *series,
                   const json_t *point, const json_t *model)
{
    bool faster = number(point, "error") > 0;
    const char *difference = faster ? program->why_faster : program->why_slower;
    if (is_control(series))
        difference = faster ? "its tasks never meet at a join"
                            : "its tasks take turns to read, hash and emit";
    char *cause = cause_of_error(point, model, difference);
    char *sentences = format_text(
        "At g = %s, %s%s has a speed-up of %s where the model predicts %s: a segment costs %s, "
        "against the %s fitted on %s. %s",
        show_duration(number(point, "g_ns")).text, field_text(series, "executor"),
        is_control(series) ? " with whole frames" : "", show_number(number(point, "speedup")).text,
        show_number(number(point, "predicted")).text, show_duration(number(point, "c_ns")).text,
        show_duration(number(point, "model_c_ns")).text, field_text(model, "scenario"), cause);
    append_text(text, " ", sentences);
    free(sentences);
    free(cause);
}

/* ---- The answer ---------------------------------------------------------- */

static const json_t *find_series(const json_t *workload, const char *executor, bool control)
{
    const json_t *series;
    size_t i;
    json_array_foreach (json_object_get(workload, "series"), i, series)
        if (field_is(series, "executor", executor) && is_control(series) == control)
            return series;
    return NULL;
}

/* As "g = 1 µs (256 pixels a piece)". Samples need not state the size. */
static shown show_place(const json_t *workload, const json_t *point)
{
    shown place;
    int used = snprintf(place.text, sizeof place.text, "g = %.16s",
                        show_duration(number(point, "g_ns")).text);
    if (!isnan(number(point, "size")))
        (void)snprintf(place.text + used, sizeof place.text - (size_t)used, " (%.0f %s a %s)",
                       number(point, "size"), field_text(workload, "unit"),
                       field_text(workload, "piece"));
    return place;
}

/* Where the run of points that beat the serial program, and that holds the best one, begins. Past
 * the best, coarse tasks may run out of parallelism. NULL if even the best does not. */
static const json_t *break_even(const json_t *series)
{
    const json_t *best = best_point(series), *start = NULL, *point;
    size_t i;
    json_array_foreach (points_of(series), i, point) {
        if (!beats(speedup(point), (estimate){1, 1, 1}))
            start = NULL;
        else if (!start)
            start = point;
        if (point == best)
            break;
    }
    return start;
}

/* As "from g = 1 µs (...), and at best 1.9 times, at g = ...". The caller frees it. */
static char *describe_gain(const json_t *workload, const json_t *series)
{
    const json_t *start = break_even(series), *best = best_point(series);
    if (!start)
        return format_text("never clearly beat the serial program (their best speed-up is %s)",
                           show_number(number(best, "speedup")).text);
    return format_text("beat the serial program from %s%s, by up to %s times at %s",
                       show_place(workload, start).text,
                       start == json_array_get(points_of(series), 0) ? ", the finest measured" : "",
                       show_number(number(best, "speedup")).text, show_place(workload, best).text);
}

/* How one series fares against another, grain by grain. */
struct duel {
    size_t grains, wins, losses;
    const json_t *best_at, *worst_at; /* points of the first, among the wins and the losses */
    double best, worst;               /* the ratios of speed there */
};

static struct duel compare(const json_t *first, const json_t *second)
{
    struct duel duel = {.best = 1, .worst = 1};
    const json_t *point;
    size_t i;
    json_array_foreach (points_of(first), i, point) {
        estimate ours = speedup(point), theirs = speedup(beside(second, point));
        double ratio = ours.value / theirs.value;
        bool win = beats(ours, theirs), loss = beats(theirs, ours);
        duel.grains += !isnan(ratio);
        duel.wins += win;
        duel.losses += loss;
        if (win && ratio > duel.best) {
            duel.best = ratio;
            duel.best_at = point;
        }
        if (loss && ratio < duel.worst) {
            duel.worst = ratio;
            duel.worst_at = point;
        }
    }
    return duel;
}

static void say_duel(json_t *sentences, const json_t *workload, struct duel duel, const char *rival)
{
    if (duel.grains == 0)
        return;
    char *ahead = duel.wins ? format_text("at %zu, by up to %s times at %s", duel.wins,
                                          show_number(duel.best).text,
                                          show_place(workload, duel.best_at).text)
                            : format_text("at none");
    char *behind = duel.losses ? format_text("at %zu, by up to %s times at %s", duel.losses,
                                             show_number(1 / duel.worst).text,
                                             show_place(workload, duel.worst_at).text)
                               : format_text("at none");
    say(sentences, "Of %zu size%s, fibers are ahead of %s %s, and behind %s.", duel.grains,
        duel.grains == 1 ? "" : "s", rival, ahead, behind);
    free(ahead);
    free(behind);
}

/* At each grain of `fibers`, the fastest way to run the same graph without them. */
static void say_rivals(json_t *sentences, const json_t *workload, const json_t *fibers)
{
    json_t *rival = json_object();
    const json_t *point, *series;
    size_t i, k;
    json_array_foreach (points_of(fibers), i, point) {
        const json_t *best = NULL;
        json_array_foreach (json_object_get(workload, "series"), k, series)
            if (!is_control(series) && !field_is(series, "role", "fibers") && series != fibers)
                best = faster_of(best, beside(series, point));
        if (best)
            json_array_append_new(field_array(rival, "points"), json_deep_copy(best));
    }
    say_duel(sentences, workload, compare(fibers, rival), "the best executor without fibers");
    json_decref(rival);
}

static void say_control(json_t *sentences, const json_t *workload, const json_t *fibers)
{
    const json_t *control = find_series(workload, "pool", true), *best = best_point(control);
    say_duel(sentences, workload, compare(fibers, control), "the control");
    double latency = number(best, "frame_latency_ns");
    double on_fibers = number(beside(fibers, best), "frame_latency_ns");
    if (!isnan(number(best, "size")) && !isnan(latency) && !isnan(on_fibers))
        say(sentences,
            "With %.0f samples a block, a frame takes %s from read to emit in the control, and "
            "%s on fibers.",
            number(best, "size"), show_duration(latency).text, show_duration(on_fibers).text);
}

static void say_headline(json_t *sentences, const json_t *workload, const json_t *fibers)
{
    const json_t *threads = find_series(workload, "threads", false);
    char *text = describe_gain(workload, fibers);
    if (best_point(threads)) {
        char *gain = describe_gain(workload, threads);
        append_text(&text, "; blocking threads ", gain);
        free(gain);
    }
    double cores = number(workload, "cores");
    const json_t *control = find_series(workload, "pool", true);
    if (best_point(control)) {
        struct duel duel = compare(fibers, control);
        char *verdict = format_text(
            "The control, whole frames as independent tasks on a pool, %s on throughput: its best "
            "speed-up is %s",
            duel.losses > duel.wins   ? "wins"
            : duel.losses < duel.wins ? "loses"
                                      : "ties",
            show_number(number(best_point(control), "speedup")).text);
        append_text(&text, ". ", verdict);
        free(verdict);
    }
    say(sentences, "In %s on %.0f core%s, fibers %s.", field_text(workload, "scenario"), cores,
        cores == 1 ? "" : "s", text);
    free(text);
}

json_t *answer_for(const json_t *workload)
{
    json_t *sentences = json_array();
    const json_t *fibers = find_series(workload, "fibers", false);
    if (!best_point(fibers))
        return sentences;
    say_headline(sentences, workload, fibers);
    say_duel(sentences, workload, compare(fibers, find_series(workload, "threads", false)),
             "blocking threads");
    say_rivals(sentences, workload, fibers);
    say_control(sentences, workload, fibers);

    const char *model = field_text(workload, "model_scenario");
    if (isnan(number(fibers, "mean_error")))
        say(sentences, "There is no prediction: %s gave no c under the same conditions.", model);
    else
        say(sentences,
            "With c from %s, the model misses the speed-up of fibers by %s on average, "
            "and by %s at worst.",
            model, show_percent(number(fibers, "mean_error")).text,
            show_percent(fabs(number(fibers, "worst_error"))).text);
    return sentences;
}
