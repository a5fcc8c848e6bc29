/* Counting events slows every thread switch, so it has samples of its own, apart from the curves.
 */
#include "measure/sweep.h"
#include "measure/trial.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>

static const double COUNTED_GRAIN_NS = 1000;

/* The caller frees it. */
static char *event_list(const options *o)
{
    char *events = format_text("%s", SAMPLE_DEFAULT_EVENTS);
    for (size_t i = 0; i < o->events.count; i++)
        append_text(&events, ",", o->events.items[i]);
    return events;
}

static json_t *plan(const options *o, const cores *c)
{
    (void)c;
    char *events = event_list(o);
    json_t *record = json_pack("{ss si}", "events", events, "seconds", 1);
    free(events);
    return record;
}

/* Of each graph, the cell whose grain is nearest to the one at which counts say the most. */
static bool is_counted(const sweep_plan *sweep, const cell *c)
{
    double distance = fabs(log(c->params.grain_ns / COUNTED_GRAIN_NS));
    bool starts = c == sweep->cells || c[-1].params.grain_ns >= c->params.grain_ns ||
                  c[-1].entrants != c->entrants;
    bool ends = c + 1 == sweep->cells + sweep->cell_count ||
                c[1].params.grain_ns <= c->params.grain_ns || c[1].entrants != c->entrants;
    return (starts || distance < fabs(log(c[-1].params.grain_ns / COUNTED_GRAIN_NS))) &&
           (ends || distance <= fabs(log(c[1].params.grain_ns / COUNTED_GRAIN_NS)));
}

static json_t *events_of(const json_t *sample)
{
    return json_object_get(json_object_get(sample, "counters"), "events");
}

static bool counted_nothing(const json_t *sample)
{
    const char *name;
    json_t *event;
    json_object_foreach (events_of(sample), name, event)
        if (!isnan(field_number(event, "count")))
            return false;
    return true;
}

/* Returns the sample, or NULL if it failed. */
static const json_t *count_once(session *s, trial t, const char *events)
{
    char *key = format_text("%td/%s", t.cell - sweep_planned()->cells, t.entrant->name);
    if (!session_find(s, key) && trial_pilot(s, &t, sweep_planned()->sample_ns, 1000)) {
        json_t *sample = trial_sample(s, &t, events);
        /* Or a script could take it for a point of a curve. */
        json_object_del(sample, "wall_ns");
        if (sample)
            session_record(s, key, sample);
    }
    const json_t *sample = session_find(s, key);
    free(key);
    return sample;
}

static void measure(session *s)
{
    const sweep_plan *sweep = sweep_planned();
    char *events = event_list(session_options(s));
    /* One sample without a count has the reasons, and more would say the same. */
    bool worthwhile = true;
    for (const cell *c = sweep->cells; c < sweep->cells + sweep->cell_count; c++) {
        for (size_t e = 0; e < c->entrant_count && worthwhile && is_counted(sweep, c); e++) {
            if (c->entrants[e].entry->own_serial) /* in another language, and so without PAPI */
                continue;
            session_progress(s, (double)(c - sweep->cells) / (double)sweep->cell_count, "counters");
            const json_t *sample =
                count_once(s, (trial){.cell = c, .entrant = &c->entrants[e]}, events);
            worthwhile = !counted_nothing(sample);
        }
    }
    free(events);
}

static void analyse(const results *r, json_t *summary)
{
    json_t *rows = field_array(summary, "counters");
    size_t i;
    const json_t *sample;
    json_array_foreach (results_samples(r, counters_part.name), i, sample) {
        json_t *events = json_object();
        const char *name;
        json_t *event;
        json_object_foreach (events_of(sample), name, event) {
            json_t *out = json_object();
            field_set_number(out, "per_segment",
                             field_number(event, "count") / field_number(sample, "segments"));
            field_copy(out, event, (const char *[]){"reason", "remedy", NULL});
            json_object_set_new(events, name, out);
        }
        json_t *row = json_object();
        field_copy(row, sample,
                   (const char *[]){"scenario", "shape", "variant", "executor", "workers", "cores",
                                    "grain_ns", NULL});
        field_copy(row, json_object_get(sample, "counters"), (const char *[]){"domain", NULL});
        json_object_set_new(row, "events", events);
        json_array_append_new(rows, row);
    }
}

static void print_missing(const json_t *row, FILE *out)
{
    const json_t *said = NULL;
    const char *name;
    json_t *event;
    table lines = {0};
    json_object_foreach (json_object_get(row, "events"), name, event) {
        if (!isnan(field_number(event, "per_segment")))
            continue;
        if (json_equal(said, event))
            table_row(&lines, "%s\tlikewise", name);
        else
            table_row(&lines, "%s\t%s; %s", name, field_text(event, "reason"),
                      field_text(event, "remedy"));
        said = event;
    }
    if (said)
        fputs("\nEvents that could not be counted\n", out);
    table_print(&lines, out);
}

static void print(const json_t *summary, FILE *out)
{
    const json_t *rows = json_object_get(summary, "counters");
    table lines = {0};
    size_t i;
    const json_t *row;
    json_array_foreach (rows, i, row) {
        char *cells = NULL;
        const char *name;
        json_t *event;
        json_object_foreach (json_object_get(row, "events"), name, event) {
            if (isnan(field_number(event, "per_segment")))
                continue;
            append_text(&cells, "\t", name);
            append_text(&cells, " ", show_number(field_number(event, "per_segment")).text);
        }
        if (cells)
            table_row(&lines, "%s %s\t%s\tworkers %.0f\t%s\t%s\t%s", field_text(row, "scenario"),
                      field_text(row, "variant"), field_text(row, "executor"),
                      field_number(row, "workers"),
                      show_duration(field_number(row, "grain_ns")).text, field_text(row, "domain"),
                      cells);
        free(cells);
    }
    if (lines.rows)
        fputs("\nEvents per segment\n", out);
    table_print(&lines, out);
    print_missing(json_array_get(rows, 0), out);
}

static const field_rule fields[] = {
    {"segments", FIELD_COUNT, false}, {"counters", FIELD_OBJECT, true}, {0}};

const part counters_part = {.name = "counters",
                            .fields = fields,
                            .plan = plan,
                            .measure = measure,
                            .analyse = analyse,
                            .print = print};
