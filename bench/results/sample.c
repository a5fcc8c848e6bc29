#include "results/sample.h"

#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These keep every product and quotient of a sample's numbers finite. */
static const double LARGEST = 1e18;
static const double SMALLEST = 1e-6;

const char *const disturbance_names[] = {"", "latency_changed", "steal", "throttled"};
static const char *const kind_names[] = {"sweep", "probe", "counters", "timeline", "failure"};

typedef enum member_type {
    TEXT,
    MESSAGE, /* a text that may have several lines */
    SHAPE,
    FLAG,
    NUMBER,
    POSITIVE,
    AMOUNT, /* a double that is whole, from 1 */
    INDEX,  /* a long, from 0 */
    COUNT   /* a long, from 1 */
} member_type;

enum {
    SWEEP = 1 << SAMPLE_SWEEP,
    PROBE = 1 << SAMPLE_PROBE,
    COUNTERS = 1 << SAMPLE_COUNTERS,
    TIMELINE = 1 << SAMPLE_TIMELINE,
    FAILURE = 1 << SAMPLE_FAILURE,
    GRAPHS = SWEEP | COUNTERS,
    TIMED = GRAPHS | PROBE | TIMELINE
};

typedef struct member {
    const char *name;
    size_t offset;
    member_type type;
    unsigned kinds, required; /* the kinds that have it, and those that must */
} member;

#define OWN(name) #name, offsetof(sample, name)
#define GRAPH(name) #name, offsetof(sample, graph.name)
#define CONDITION(name) #name, offsetof(sample, conditions.name)

static const member members[] = {
    {OWN(key), TEXT, TIMED, 0},
    {OWN(id), TEXT, PROBE, PROBE},
    {OWN(operation), TEXT, PROBE, PROBE},
    {OWN(implementation), TEXT, PROBE, PROBE},
    {GRAPH(scenario), TEXT, GRAPHS | TIMELINE, SWEEP | TIMELINE},
    {OWN(executor), TEXT, GRAPHS | TIMELINE, SWEEP | TIMELINE},
    {GRAPH(shape), SHAPE, GRAPHS, SWEEP},
    {GRAPH(variant), TEXT, GRAPHS, 0},
    {GRAPH(workers), COUNT, GRAPHS, SWEEP},
    {GRAPH(cores), COUNT, TIMED, SWEEP | PROBE},
    {GRAPH(added_cost_ns), NUMBER, GRAPHS, 0},
    {OWN(round), INDEX, SWEEP | PROBE | TIMELINE, SWEEP | PROBE | TIMELINE},
    {OWN(block), INDEX, SWEEP, SWEEP},
    {OWN(grain_ns), POSITIVE, GRAPHS | TIMELINE, SWEEP | TIMELINE},
    {OWN(role), TEXT, GRAPHS, 0},
    {OWN(uses_fibers), FLAG, GRAPHS, 0},
    {OWN(pinned), FLAG, GRAPHS, 0},
    {OWN(length), AMOUNT, GRAPHS, 0},
    {OWN(segments), AMOUNT, GRAPHS, GRAPHS},
    {OWN(wall_ns), POSITIVE, SWEEP, SWEEP},
    {OWN(serial_ns), POSITIVE, SWEEP, SWEEP},
    {OWN(ceiling), NUMBER, GRAPHS, 0},
    {OWN(greedy), NUMBER, GRAPHS, 0},
    {OWN(value), NUMBER, PROBE, PROBE},
    {OWN(parameter), NUMBER, PROBE, 0},
    {OWN(count), NUMBER, PROBE, 0},
    {OWN(cpu_ns), NUMBER, GRAPHS | PROBE, 0},
    {OWN(kernel_switches), NUMBER, GRAPHS | PROBE, 0},
    {OWN(involuntary_switches), NUMBER, GRAPHS, 0},
    {OWN(futex_calls), NUMBER, GRAPHS, 0},
    {OWN(waits), NUMBER, GRAPHS, 0},
    {OWN(suspensions), NUMBER, GRAPHS | PROBE, 0},
    {OWN(threads), NUMBER, GRAPHS, 0},
    {OWN(chain_ns), NUMBER, PROBE, 0},
    {OWN(reserved_bytes), NUMBER, PROBE, 0},
    {OWN(missed_share), NUMBER, PROBE, 0},
    {OWN(without_assembly), NUMBER, PROBE, 0},
    {OWN(clock_s), NUMBER, TIMED, 0},
    {CONDITION(latency_ns), NUMBER, TIMED, 0},
    {CONDITION(latency_before_ns), POSITIVE, TIMED, 0},
    {CONDITION(latency_after_ns), POSITIVE, TIMED, 0},
    {CONDITION(far_latency_ns), POSITIVE, SWEEP, 0},
    {CONDITION(elapsed_ns), NUMBER, TIMED, 0},
    {CONDITION(other_load_ns), NUMBER, TIMED, 0},
    {CONDITION(steal_ns), NUMBER, TIMED, 0},
    {CONDITION(throttled_ns), NUMBER, TIMED, 0},
    {OWN(what), MESSAGE, FAILURE, 0},
    {OWN(problem), MESSAGE, FAILURE, 0},
};

/* Another program may have saved 8 as 8.0, and it is still the same shape. */
static json_t *normalised(const json_t *value)
{
    if (!json_is_object(value))
        return json_is_number(value) ? number_or_null(json_number_value(value))
                                     : json_deep_copy(value);
    json_t *copy = json_object();
    const char *key;
    json_t *inner;
    json_object_foreach ((json_t *)value, key, inner)
        json_object_set_new(copy, key, normalised(inner));
    return copy;
}

const char *shape_text(const json_t *shape)
{
    json_t *plain = normalised(shape);
    char *text =
        json_dumps(plain, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    const char *lasting = lasting_text(text ? text : "");
    free(text);
    json_decref(plain);
    return lasting;
}

bool same_graph_id(const graph_id *a, const graph_id *b)
{
    return a->workers == b->workers && a->cores == b->cores &&
           a->added_cost_ns == b->added_cost_ns && strcmp(a->scenario, b->scenario) == 0 &&
           strcmp(a->variant, b->variant) == 0 && strcmp(a->shape, b->shape) == 0;
}

sample sample_blank(sample_kind kind)
{
    sample s = {.kind = kind};
    for (const member *m = members; m < members + COUNT_OF(members); m++) {
        void *place = (char *)&s + m->offset;
        if (m->type <= SHAPE)
            *(const char **)place = "";
        else if (m->type >= NUMBER && m->type <= AMOUNT)
            *(double *)place = NAN;
    }
    s.graph.added_cost_ns = 0;
    return s;
}

void sample_free(sample *s)
{
    free(s->metrics);
    free(s->delays_ns);
    json_decref(s->attached);
}

counted_events sample_events(const sample *s)
{
    const json_t *counters = json_object_get(s->attached, "counters");
    counted_events counted = {.domain = field_text(counters, "domain")};
    const char *name;
    json_t *event;
    json_object_foreach (json_object_get(counters, "events"), name, event)
        APPEND(counted.events, {name, field_text(event, "reason"), field_text(event, "remedy"),
                                field_number(event, "count") / s->segments});
    return counted;
}

const char *sample_kind_name(const sample *s)
{
    return s->kind == SAMPLE_UNKNOWN ? field_text(s->attached, "kind") : kind_names[s->kind];
}

/* ---- Writing ---- */

static json_t *member_to_json(const member *m, const void *place)
{
    switch (m->type) {
    case TEXT:
    case MESSAGE: {
        /* What a child printed need not be UTF-8. */
        json_t *text = json_string(*(const char *const *)place);
        return text ? text : json_string("failed");
    }
    case SHAPE:
        return json_loads(*(const char *const *)place, JSON_DECODE_ANY, NULL);
    case FLAG:
        return json_boolean(*(const bool *)place);
    case INDEX:
    case COUNT:
        return json_integer(*(const long *)place);
    default:
        return number_or_null(*(const double *)place);
    }
}

json_t *sample_to_json(const sample *s)
{
    json_t *line = json_pack("{ss}", "kind", sample_kind_name(s));
    for (const member *m = members; m < members + COUNT_OF(members); m++)
        if (m->kinds >> s->kind & 1)
            json_object_set_new(line, m->name, member_to_json(m, (const char *)s + m->offset));
    for (int cause = LATENCY_CHANGED; cause < DISTURBANCES; cause++)
        for (int i = 0; i < s->retakes[cause]; i++)
            json_array_append_new(field_array(line, "retakes"),
                                  json_string(disturbance_names[cause]));
    if (s->metric_count)
        json_object_set_new(line, "metrics", json_object());
    for (size_t i = 0; i < s->metric_count; i++)
        field_set_number(json_object_get(line, "metrics"), s->metrics[i].name, s->metrics[i].value);
    for (size_t i = 0; i < s->delay_count; i++)
        json_array_append_new(field_array(line, "delays_ns"), number_or_null(s->delays_ns[i]));
    json_object_update_missing(line, s->attached);
    return line;
}

/* ---- Reading ---- */

static bool is_one_line(const char *text)
{
    for (const char *at = text; at && *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return text != NULL;
}

static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Each of these returns what the value should have been, or NULL if it was that. */
static const char *read_member(const member *m, const json_t *value, void *place)
{
    double number = number_of(value);
    switch (m->type) {
    case TEXT:
    case MESSAGE:
        if (m->type == TEXT ? !is_one_line(json_string_value(value)) : !json_is_string(value))
            return "a line of text";
        *(const char **)place = lasting_text(json_string_value(value));
        return NULL;
    case SHAPE:
        *(const char **)place = shape_text(value);
        return NULL;
    case FLAG:
        *(bool *)place = json_is_true(value);
        return NULL;
    case NUMBER:
        *(double *)place = number;
        return fabs(number) <= LARGEST ? NULL : "a number";
    case POSITIVE:
        *(double *)place = number;
        return number >= SMALLEST && number <= LARGEST ? NULL : "a number above zero";
    default:
        if (!(number >= (m->type != INDEX) && number <= LARGEST && number == floor(number)))
            return m->type == INDEX ? "a whole number from 0" : "a whole number from 1";
        if (m->type == AMOUNT)
            *(double *)place = number;
        else
            *(long *)place = (long)number;
        return NULL;
    }
}

static const char *read_retakes(sample *s, const json_t *causes)
{
    size_t i;
    const json_t *name;
    json_array_foreach (causes, i, name)
        for (int cause = LATENCY_CHANGED; cause < DISTURBANCES && json_is_string(name); cause++)
            s->retakes[cause] += strcmp(json_string_value(name), disturbance_names[cause]) == 0;
    return json_is_array(causes) ? NULL : "an array";
}

static const char *read_metrics(sample *s, json_t *metrics)
{
    free(s->metrics);
    s->metrics = allocate(json_object_size(metrics), sizeof *s->metrics);
    s->metric_count = 0;
    const char *name;
    json_t *value;
    json_object_foreach (metrics, name, value)
        s->metrics[s->metric_count++] = (named_number){lasting_text(name), number_of(value)};
    return json_is_object(metrics) ? NULL : "an object";
}

static const char *read_delays(sample *s, const json_t *delays)
{
    free(s->delays_ns);
    s->delay_count = json_array_size(delays);
    s->delays_ns = allocate(s->delay_count, sizeof *s->delays_ns);
    for (size_t i = 0; i < s->delay_count; i++)
        s->delays_ns[i] = number_of(json_array_get(delays, i));
    return json_is_array(delays) ? NULL : "an array";
}

static const char *read_named(sample *s, const char *name, json_t *value)
{
    for (const member *m = members; m < members + COUNT_OF(members); m++)
        if ((m->kinds >> s->kind & 1) && strcmp(m->name, name) == 0)
            return read_member(m, value, (char *)s + m->offset);
    if (s->kind != SAMPLE_UNKNOWN) {
        if (strcmp(name, "kind") == 0)
            return NULL;
        if (strcmp(name, "retakes") == 0)
            return read_retakes(s, value);
        if (strcmp(name, "metrics") == 0)
            return read_metrics(s, value);
        if (strcmp(name, "delays_ns") == 0)
            return read_delays(s, value);
    }
    if (!s->attached)
        s->attached = json_object();
    json_object_set(s->attached, name, value);
    return NULL;
}

char *sample_update(sample *s, const json_t *given)
{
    if (!json_is_object(given))
        return format_text("expected a JSON object");
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)given, name, value) {
        const char *expected = json_is_null(value) ? NULL : read_named(s, name, value);
        if (expected)
            return format_text("\"%s\" must be %s", name, expected);
    }
    s->graph.added_cost_ns = fmax(s->graph.added_cost_ns, 0);
    return NULL;
}

char *sample_from_json(sample *s, const json_t *line)
{
    const char *name = *field_text(line, "kind") ? field_text(line, "kind") : "sweep";
    sample_kind kind = SAMPLE_SWEEP;
    while (kind < SAMPLE_UNKNOWN && strcmp(kind_names[kind], name) != 0)
        kind++;
    *s = sample_blank(kind);
    const json_t *stated = json_object_get(line, "kind");
    if (stated && !json_is_null(stated) && !is_one_line(json_string_value(stated)))
        return format_text("\"kind\" must be a line of text");

    char *problem = sample_update(s, line);
    for (const member *m = members; m < members + COUNT_OF(members) && !problem; m++) {
        const json_t *value = json_object_get(line, m->name);
        if ((m->required >> kind & 1) && (!value || json_is_null(value)))
            problem = format_text("\"%s\" is missing", m->name);
    }
    return problem;
}
