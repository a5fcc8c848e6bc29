#include "results/advice.h"

#include "support/fields.h"

typedef struct member {
    const char *name;
    size_t offset;
} member;

/* clang-format off */
#define GRAPH(name) {#name, offsetof(subject, graph.name)}
#define PROGRAM(name) {#name, offsetof(subject, program.name)}
static const member GRAPH_MEMBERS[] = {
    GRAPH(tasks), GRAPH(edges), GRAPH(work_ns), GRAPH(span_ns), GRAPH(cores), GRAPH(limit),
    GRAPH(replayed_tasks), GRAPH(replayed_g_ns), GRAPH(replayed_limit), {0}};
static const member PROGRAM_MEMBERS[] = {
    PROGRAM(status), PROGRAM(wall_ns), PROGRAM(cpu_ns), PROGRAM(waits), PROGRAM(preemptions),
    PROGRAM(threads), PROGRAM(ready_ns), PROGRAM(cpus), PROGRAM(idle_ns), PROGRAM(other_load_ns),
    {0}};
/* clang-format on */

static const member *members_of(const subject *of)
{
    return of->kind == GRAPH_SUBJECT ? GRAPH_MEMBERS : PROGRAM_MEMBERS;
}

json_t *subject_to_json(const subject *of)
{
    json_t *out = json_pack("{ss}", "subject", of->kind == GRAPH_SUBJECT ? "graph" : "program");
    for (const member *m = members_of(of); m->name; m++)
        field_set_number(out, m->name, *(const double *)((const char *)of + m->offset));
    if (of->graph.notes)
        json_object_set_new(out, "notes", json_string(of->graph.notes));
    return out;
}

subject stored_subject(const json_t *record)
{
    const json_t *stored = json_object_get(json_object_get(record, "plan"), "advice");
    subject of = {.kind = field_is(stored, "subject", "graph")     ? GRAPH_SUBJECT
                          : field_is(stored, "subject", "program") ? PROGRAM_SUBJECT
                                                                   : NO_SUBJECT,
                  .graph.notes = json_string_value(json_object_get(stored, "notes"))};
    for (const member *m = members_of(&of); m->name; m++)
        *(double *)((char *)&of + m->offset) = field_number(stored, m->name);
    return of;
}

json_t *advice_to_json(const advice *a)
{
    json_t *out = subject_to_json(&a->of);
    json_object_update_new(
        out, json_pack("{ss ss}", "verdict", a->verdict, "recommendation", a->recommendation));
    field_set_number(out, "g_ns", a->g_ns);
    if (a->of.kind == PROGRAM_SUBJECT) {
        field_set_number(out, "wait_cpu_ns", a->wait_cpu_ns);
        field_set_number(out, "wait_cost_ns", a->wait_cost_ns);
        field_set_number(out, "fiber_cost_ns", a->fiber_cost_ns);
        field_set_number(out, "most_gain", a->most_gain);
        return out;
    }
    json_t *speedups = json_object(), *intervals = json_object();
    FOR_EACH (r, a->reaches) {
        field_set_number(speedups, r->executor, r->speedup.value);
        json_t *interval = json_pack("[ff]", r->speedup.low, r->speedup.high); /* NULL for NAN */
        json_object_set_new(intervals, r->executor, interval ? interval : json_null());
    }
    json_object_set_new(out, "speedups", speedups);
    json_object_set_new(out, "speedups_ci", intervals);
    return out;
}
