/* Picks the round to show by a fixed rule, so that the picture is typical and never the best. */
#include "analysis/timeline.h"

#include "support/fail.h"
#include "support/fields.h"
#include "support/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Far more than a recorded window holds or a picture can show. */
enum { MOST_SPANS = 10000 };

const char *const timeline_executors[TIMELINE_SIDES] = {"threads", "fibers"};

typedef struct span {
    double start_ns, end_ns, cpu, task;
} span;

typedef struct pair {
    const sample *sides[TIMELINE_SIDES];
    int state;
    double ratio; /* of the run times */
} pair;

static span span_at(const json_t *spans, size_t index)
{
    const json_t *numbers = json_array_get(spans, index);
    return (span){json_number_value(json_array_get(numbers, SPAN_START)),
                  json_number_value(json_array_get(numbers, SPAN_END)),
                  json_number_value(json_array_get(numbers, SPAN_CPU)),
                  json_number_value(json_array_get(numbers, SPAN_TASK))};
}

static int order(double a, double b)
{
    return (a > b) - (a < b);
}

json_t *timeline_excerpt(const json_t *spans, double from_ns, double window_ns)
{
    json_t *excerpt = json_array();
    from_ns = round(from_ns);
    for (size_t i = 0; i < json_array_size(spans); i++) {
        span s = span_at(spans, i);
        if (s.end_ns > from_ns && s.start_ns < from_ns + window_ns)
            json_array_append_new(excerpt,
                                  json_pack("[oooo]", number_or_null(s.start_ns - from_ns),
                                            number_or_null(s.end_ns - from_ns),
                                            number_or_null(s.cpu), number_or_null(s.task)));
    }
    return excerpt;
}

static int by_core_and_start(const void *left, const void *right)
{
    const span *a = left;
    const span *b = right;
    return a->cpu != b->cpu ? order(a->cpu, b->cpu) : order(a->start_ns, b->start_ns);
}

/* Adds the part of `work` that lies inside the window, and returns its length. */
static double add_work(json_t *run, span work, double window_ns)
{
    work.start_ns = fmax(work.start_ns, 0);
    work.end_ns = fmin(work.end_ns, window_ns);
    if (work.end_ns <= work.start_ns)
        return 0;
    json_t *named = json_object();
    field_set_number(named, "start_ns", work.start_ns);
    field_set_number(named, "end_ns", work.end_ns);
    field_set_number(named, "cpu", work.cpu);
    field_set_number(named, "task", work.task);
    json_array_append_new(field_array(run, "spans"), named);
    return work.end_ns - work.start_ns;
}

/* Only the ends of a piece are recorded, and the kernel may have preempted it in between. So it
 * counts as work only before the first and after the last piece that started on its core meanwhile,
 * and for no longer than `usual_ns`, since all pieces do the same work. */
static double add_piece(json_t *run, const span *piece, const span *end, double usual_ns,
                        double window_ns)
{
    span head = *piece;
    span tail = *piece;
    for (const span *other = piece + 1;
         other < end && other->cpu == piece->cpu && other->start_ns < piece->end_ns; other++) {
        head.end_ns = fmin(head.end_ns, other->start_ns);
        tail.start_ns = fmax(tail.start_ns, other->end_ns);
    }
    double head_ns = head.end_ns - head.start_ns;
    double tail_ns = fmax(tail.end_ns - fmax(tail.start_ns, head.end_ns), 0);
    double worked = fmin(usual_ns / (head_ns + tail_ns), 1);
    head.end_ns = head.start_ns + round(worked * head_ns);
    tail.start_ns = tail.end_ns - round(worked * tail_ns);
    double work_ns = add_work(run, head, window_ns);
    return work_ns + add_work(run, tail, window_ns);
}

static double run_ns(const sample *s)
{
    return field_number(s->attached, "run_ns");
}

static json_t *describe_run(const sample *s, double window_ns, size_t core_count)
{
    const json_t *stored = json_object_get(s->attached, "spans");
    size_t count = json_array_size(stored) < MOST_SPANS ? json_array_size(stored) : MOST_SPANS;
    span *pieces = allocate(count, sizeof *pieces);
    double *lengths = allocate(count, sizeof *lengths);
    for (size_t i = 0; i < count; i++) {
        pieces[i] = span_at(stored, i);
        lengths[i] = pieces[i].end_ns - pieces[i].start_ns;
    }
    double usual_ns = stats_median(lengths, count);
    free(lengths);
    qsort(pieces, count, sizeof *pieces, by_core_and_start);

    json_t *run = json_pack("{ss s[]}", "executor", s->executor, "spans");
    double finished = 0;
    double work_ns = 0;
    for (const span *piece = pieces; piece < pieces + count; piece++) {
        finished += piece->end_ns <= window_ns;
        work_ns += add_piece(run, piece, pieces + count, usual_ns, window_ns);
    }
    field_set_number(run, "run_ns", run_ns(s));
    field_set_number(run, "finished", finished);
    field_set_number(run, "work_share", work_ns / (window_ns * (double)core_count));
    free(pieces);
    return run;
}

static json_t *describe(const results *r, const pair *chosen)
{
    const sample *lead = chosen->sides[0];
    const json_t *first = lead->attached;
    json_t *timeline = json_pack("{ss}", "scenario", lead->graph.scenario);
    field_set_number(timeline, "round", (double)lead->round);
    field_set_number(timeline, "grain_ns", lead->grain_ns);
    field_copy(timeline, first, (const char *[]){"window_ns", "cpus", NULL});
    size_t core_count = json_array_size(json_object_get(first, "cpus"));
    field_set_number(timeline, "latency_ns",
                     core_count > 1 ? r->states[chosen->state].latency_ns : NAN);
    for (int side = 0; side < TIMELINE_SIDES; side++)
        json_array_append_new(
            field_array(timeline, "runs"),
            describe_run(chosen->sides[side], field_number(first, "window_ns"), core_count));
    return timeline;
}

static bool is_recording(const sample *s)
{
    return s->kind == SAMPLE_TIMELINE && run_ns(s) > 0 &&
           field_number(s->attached, "window_ns") > 0 &&
           json_array_size(json_object_get(s->attached, "cpus")) > 0;
}

/* The two samples of a round follow each other. False unless they can be compared. */
static bool make_pair(pair *out, const results *r, const sample *a, const sample *b)
{
    if (!is_recording(a) || !is_recording(b))
        return false;
    bool swapped = strcmp(b->executor, timeline_executors[0]) == 0;
    *out = (pair){{swapped ? b : a, swapped ? a : b}, results_state(r, a), 0};
    out->ratio = run_ns(out->sides[0]) / run_ns(out->sides[1]);
    return a->round == b->round && out->state != SET_ASIDE && out->state == results_state(r, b);
}

static int by_state_and_ratio(const void *left, const void *right)
{
    const pair *a = left;
    const pair *b = right;
    return a->state != b->state ? a->state - b->state : order(a->ratio, b->ratio);
}

json_t *timeline_summary(const results *r)
{
    pair *pairs = allocate(r->count, sizeof *pairs);
    size_t count = 0;
    for (size_t i = 1; i < r->count; i++)
        count += make_pair(&pairs[count], r, &r->samples[i - 1], &r->samples[i]);
    qsort(pairs, count, sizeof *pairs, by_state_and_ratio);

    size_t in_first_state = 0;
    while (in_first_state < count && pairs[in_first_state].state == pairs[0].state)
        in_first_state++;
    /* Of two middle rounds, the one that is kinder to threads. */
    json_t *timeline = count ? describe(r, &pairs[(in_first_state - 1) / 2]) : json_null();
    free(pairs);
    return timeline;
}
