#include "graphs/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#define MOST_EVENTS (2 * (size_t)DAG_MAX_EDGES)

enum member { PH, PID, TID, TS, DUR, NAME, CAT, ID, ID2, BP, BIND_ID, FLOW_IN, FLOW_OUT, MEMBERS };
static const char *const member_names[MEMBERS] = {"ph",      "pid",     "tid",     "ts",  "dur",
                                                  "name",    "cat",     "id",      "id2", "bp",
                                                  "bind_id", "flow_in", "flow_out"};

/* The start of a value's text, and a hash of all of it. Zeroed, it is absent. */
struct value {
    char text[64];
    uint64_t hash;
};

struct parser {
    struct draft *draft;
    struct events *events;
    int depth;
    int events_depth; /* while inside the list of events; else 0 */
    bool found, refused;
    struct value top_key, key; /* of the outermost object, and the last of any */
    enum member member;
    struct value event[MEMBERS];
    size_t count;
};

static struct value value_of(const void *text, size_t length)
{
    struct value value = {.hash = UINT64_C(14695981039346656037)};
    memcpy(value.text, text, length < sizeof value.text ? length : sizeof value.text - 1);
    for (size_t i = 0; i < length; i++)
        value.hash = (value.hash ^ ((const unsigned char *)text)[i]) * UINT64_C(1099511628211);
    return value;
}

static bool is(const struct value *value, const char *text)
{
    return strcmp(value->text, text) == 0;
}

static uint64_t pair(uint64_t first, uint64_t second)
{
    return (first ^ first >> 29) * UINT64_C(0x9e3779b97f4a7c15) + second;
}

/* Microseconds since 1970 have more digits than a double, once they are nanoseconds. */
static bool read_time(struct parser *p, enum member member, int64_t *ns)
{
    char *end;
    long double time = strtold(p->event[member].text, &end) * 1000;
    if (end == p->event[member].text || *end || !(fabsl(time) < 4e18L))
        return draft_refuse(p->draft, "has no number of microseconds as '%s' in event %zu",
                            member_names[member], p->count);
    *ns = llroundl(time);
    return true;
}

static bool add_slice(struct parser *p, struct slice slice)
{
    const struct value *event = p->event;
    int64_t duration = 0;
    slice.unstated = slice.phase == 'X' && !event[DUR].hash;
    if (slice.phase == 'X' && !slice.unstated && !read_time(p, DUR, &duration))
        return false;
    slice.end = slice.start + duration;
    slice.job = is(&event[CAT], "job");
    if (slice.phase != 'E')
        slice.name = draft_name(p->draft, event[NAME].text, strlen(event[NAME].text));
    PUSH(p->events->slices, slice);

    bool in = is(&event[FLOW_IN], "true"), out = is(&event[FLOW_OUT], "true");
    struct flow_point point = {event[BIND_ID].hash, slice.track, slice.start, 's', true, false};
    point.phase = in && out ? 't' : in ? 'f' : 's';
    if (event[BIND_ID].hash && (in || out))
        PUSH(p->events->points, point);
    return true;
}

static bool add_event(struct parser *p)
{
    const struct value *event = p->event;
    char phase = event[PH].text[0];
    p->count++;
    if (phase == 'M' && is(&event[NAME], "trace_buffer_overflowed"))
        return draft_refuse(p->draft, "dropped events when its buffer was full, so its graph has "
                                      "holes; record it again with a larger buffer");
    if (!phase || !strchr("BEXstf", phase))
        return true;
    if (p->events->slices.count + p->events->points.count > MOST_EVENTS)
        return draft_refuse_size(p->draft);
    uint64_t track = pair(event[PID].hash, event[TID].hash);
    int64_t time = 0;
    if (!read_time(p, TS, &time))
        return false;
    if (strchr("BEX", phase))
        return add_slice(p,
                         (struct slice){track, time, .rank = (uint32_t)p->count, .phase = phase});
    uint64_t id = event[ID].hash;
    if (event[ID2].hash)
        id = pair(is(&event[ID2], "local") ? event[PID].hash : 0, event[ID2].hash);
    PUSH(p->events->points,
         (struct flow_point){pair(event[CAT].hash, id), track, time, phase,
                             phase != 'f' || is(&event[BP], "e"), is(&event[CAT], "resume")});
    return true;
}

/* ---- yajl's callbacks, which return 0 to stop ---- */

static bool in_event(const struct parser *p, int levels)
{
    return p->events_depth && p->depth == p->events_depth + levels;
}

static int on_other_data(struct parser *p, const struct value *value)
{
    p->events->all_dependencies |= is(&p->key, "dependencies") && is(value, "all");
    if (!is(&p->key, "dropped_events"))
        return 1;
    p->events->by_libweft = true;
    p->refused = strtod(value->text, NULL) > 0;
    if (p->refused)
        draft_refuse(p->draft,
                     "dropped %.0f events when its buffer was full, so its graph has holes; "
                     "record it again with room for more events, or for a shorter time",
                     strtod(value->text, NULL));
    return !p->refused;
}

static int on_text(void *context, const char *text, size_t length)
{
    struct parser *p = context;
    if (in_event(p, 1) && p->member < MEMBERS) {
        p->event[p->member] = value_of(text, length);
    } else if (in_event(p, 2) && p->member == ID2) {
        p->event[ID2] = p->key;
        p->event[ID2].hash = value_of(text, length).hash;
    } else if (p->depth == 2 && is(&p->top_key, "otherData")) {
        struct value value = value_of(text, length);
        return on_other_data(p, &value);
    }
    return 1;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_text(context, (const char *)text, length);
}

static int on_boolean(void *context, int truth)
{
    return !truth || on_text(context, "true", strlen("true"));
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct parser *p = context;
    p->key = value_of(text, length);
    if (p->depth == 1)
        p->top_key = p->key;
    if (in_event(p, 1))
        for (p->member = 0; p->member < MEMBERS && !is(&p->key, member_names[p->member]);)
            p->member++;
    return 1;
}

static int on_open_object(void *context)
{
    struct parser *p = context;
    p->depth++;
    if (in_event(p, 1))
        memset(p->event, 0, sizeof p->event);
    return 1;
}

static int on_close_object(void *context)
{
    struct parser *p = context;
    p->refused = in_event(p, 1) && !add_event(p);
    p->depth--;
    return !p->refused;
}

static int on_open_list(void *context)
{
    struct parser *p = context;
    p->depth++;
    if (p->depth == 1 || (p->depth == 2 && is(&p->top_key, "traceEvents"))) {
        p->events_depth = p->depth;
        p->found = true;
    }
    return 1;
}

static int on_close_list(void *context)
{
    struct parser *p = context;
    if (p->depth-- == p->events_depth)
        p->events_depth = 0;
    return 1;
}

static void refuse_json(struct parser *p, yajl_handle json, const char *text, size_t read)
{
    size_t line = 1;
    for (size_t i = 0; i < read; i++)
        line += text[i] == '\n';
    unsigned char *error = yajl_get_error(json, 0, NULL, 0);
    draft_refuse(p->draft, "is not valid JSON, in line %zu: %.*s", line,
                 (int)strcspn((char *)error, "\n"), error);
    yajl_free_error(json, error);
}

bool events_parse(struct draft *draft, const char *text, size_t length, struct events *events)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = on_boolean,
        .yajl_number = on_text,
        .yajl_string = on_string,
        .yajl_map_key = on_key,
        .yajl_start_map = on_open_object,
        .yajl_end_map = on_close_object,
        .yajl_start_array = on_open_list,
        .yajl_end_array = on_close_list,
    };
    struct parser p = {.draft = draft, .events = events};
    yajl_handle json = yajl_alloc(&callbacks, NULL, &p);
    if (!json)
        fail(STATUS_FAILED, "out of memory");
    yajl_config(json, yajl_dont_validate_strings, 1);
    bool ok = yajl_parse(json, (const unsigned char *)text, length) == yajl_status_ok;
    size_t read = ok ? length : yajl_get_bytes_consumed(json);
    /* The format lets a bare list end after any event, so that a program can just append. */
    const char *rest = text + read - (read > 0 && text[read - 1] == ']');
    bool left_open =
        !p.refused && p.events_depth == 1 && p.depth == 1 && rest[strspn(rest, "] \t\r\n")] == '\0';
    ok = left_open || (ok && yajl_complete_parse(json) == yajl_status_ok);
    if (!ok && !p.refused)
        refuse_json(&p, json, text, read);
    yajl_free(json);
    return ok && (p.found || draft_refuse(draft, "is JSON, but no Chrome trace: it has no list "
                                                 "of 'traceEvents'"));
}
