#include "results/rows.h"

#include "support/fields.h"

void set_text(json_t *row, const char *key, const char *text)
{
    json_object_set_new(row, key, json_string(text));
}

void set_text_or_null(json_t *row, const char *key, const char *text)
{
    json_object_set_new(row, key, *text ? json_string(text) : json_null());
}

void set_flag(json_t *row, const char *key, bool flag)
{
    json_object_set_new(row, key, json_boolean(flag));
}

json_t *add_row(json_t *parent, const char *key)
{
    json_t *row = json_object();
    json_array_append_new(field_array(parent, key), row);
    return row;
}

void set_graph(json_t *row, const graph_id *graph)
{
    json_t *shape = json_loads(graph->shape, JSON_DECODE_ANY, NULL);
    set_text(row, "scenario", graph->scenario);
    json_object_set_new(row, "shape", shape ? shape : json_null());
    set_text(row, "variant", graph->variant);
    field_set_number(row, "workers", (double)graph->workers);
    field_set_number(row, "cores", (double)graph->cores);
    field_set_number(row, "added_cost_ns", graph->added_cost_ns);
}

static void set_point(json_t *row, const point *p)
{
    field_set_number(row, "grain_ns", p->grain_ns);
    field_set_number(row, "g_ns", p->g_ns);
    field_set_estimate(row, "efficiency", "efficiency_ci", p->efficiency);
    field_set_estimate(row, "c_ns", "c_ci_ns", p->c_ns);
    field_set_estimate(row, "speedup", "speedup_ci", p->speedup);
    field_set_number(row, "ceiling", p->ceiling);
    field_set_number(row, "suspended_share", p->suspended_share);
    field_set_number(row, "cpu_ns", p->cpu_ns);
    field_set_number(row, "kernel_switches", p->kernel_switches);
    field_set_number(row, "threads", p->threads);
    json_object_set_new(row, "metrics", json_object());
    FOR_EACH (metric, p->metrics)
        field_set_number(json_object_get(row, "metrics"), metric->name, metric->value);
    field_set_number(row, "samples", (double)p->samples.count);
}

void set_curve(json_t *row, const curve *c)
{
    static const char *const kinds[] = {"crossing", "at-most", "not-reached"};
    set_graph(row, &c->graph);
    field_set_number(row, "state", c->state);
    set_text(row, "executor", c->executor);
    set_text(row, "role", c->role);
    set_flag(row, "uses_fibers", c->uses_fibers);
    field_set_number(row, "latency_ns", c->latency_ns);
    field_set_number(row, "far_latency_ns", c->far_latency_ns);
    field_set_estimate(row, "c_ns", "c_ci_ns", c->c_ns);
    field_set_estimate(row, "slope", "slope_ci", c->slope);
    field_set_number(row, "fit_error", c->fit_error);
    json_object_set_new(row, "fits",
                        isnan(c->fit_error) ? json_null()
                                            : json_boolean(c->fit_error <= FIT_TOLERANCE));
    field_set_number(row, "model_c_ns", c->model_c_ns);
    field_set_estimate(row, "model_error", "model_error_ci", c->model_error);
    field_set_estimate(row, "g50_ns", "g50_ci_ns", c->g50.g_ns);
    set_text(row, "g50_kind", kinds[c->g50.kind]);
    field_set_estimate(row, "metg_ns", "metg_ci_ns", c->metg_ns);
    field_set_estimate(row, "g90_ns", "g90_ci_ns", c->g90.g_ns);
    set_text(row, "g90_kind", kinds[c->g90.kind]);
    field_set_number(row, "suspended_share", c->suspended_share);
    field_set_number(row, "threads", c->threads);
    FOR_EACH (p, c->points)
        set_point(add_row(row, "points"), p);
}

void set_ratio(json_t *row, const ratio *r)
{
    set_graph(row, &r->of->graph);
    field_set_number(row, "state", r->of->state);
    set_text(row, "metric", isnan(r->grain_ns) ? "g90" : "c");
    field_set_number(row, "grain_ns", r->grain_ns);
    set_text(row, "executor", r->of->executor);
    set_text(row, "against", r->against->executor);
    set_text(row, "role", r->against->role);
    set_flag(row, "best_peer", r->best_peer);
    set_flag(row, "counts", r->counts);
    field_set_number(row, "pairs", (double)r->pairs);
    field_set_number(row, "value_ns", r->value_ns);
    field_set_number(row, "against_ns", r->against_ns);
    field_set_estimate(row, "ratio", "ratio_ci", r->ratio);
    field_set_number(row, "efficiency", r->efficiency);
    field_set_number(row, "against_efficiency", r->against_efficiency);
}

static void set_series(json_t *row, const curve *c, bool control)
{
    static const char *const metrics[] = {"size", "frame_latency_ns", "frame_latency_p99_ns", NULL};
    set_text(row, "executor", c->executor);
    set_text(row, "role", c->role);
    set_flag(row, "control", control);
    FOR_EACH (p, c->points) {
        json_t *at = add_row(row, "points");
        set_point(at, p);
        field_copy(at, json_object_get(at, "metrics"), metrics);
        field_set_number(at, "ceiling", p->ceiling * (double)c->graph.cores);
    }
}

void add_workload(json_t *document, const workload *w)
{
    const curve *first = w->series.items[0];
    json_t *row = add_row(document, first->state ? "other_workloads" : "workloads");
    set_graph(row, &first->graph);
    field_set_number(row, "state", first->state);
    field_set_number(row, "latency_ns", first->latency_ns);
    set_text(row, "unit", w->unit);
    set_text(row, "piece", w->piece);
    json_object_set_new(row, "answer", json_pack("[s*]", w->answer));
    FOR_EACH (c, w->series)
        set_series(add_row(row, "series"), *c, false);
    FOR_EACH (c, w->controls)
        set_series(add_row(row, "series"), *c, true);
}

void set_counters(json_t *row, const sample *s)
{
    counted_events counted = sample_events(s);
    set_graph(row, &s->graph);
    set_text(row, "executor", s->executor);
    field_set_number(row, "grain_ns", s->grain_ns);
    set_text_or_null(row, "domain", counted.domain);
    json_object_set_new(row, "events", json_object());
    FOR_EACH (event, counted.events) {
        json_t *members = json_object();
        field_set_number(members, "per_segment", event->per_segment);
        set_text_or_null(members, "reason", event->reason);
        set_text_or_null(members, "remedy", event->remedy);
        json_object_set_new(json_object_get(row, "events"), event->name, members);
    }
    free(counted.events.items);
}

void add_omissions(json_t *document, const machine_facts *facts)
{
    FOR_EACH (o, facts->not_run)
        json_array_append_new(field_array(document, "not_run"),
                              json_pack("{ss ss ss}", "scenario", o->scenario, "executor",
                                        o->executor, "reason", o->reason));
    FOR_EACH (o, facts->sweep_limits)
        json_array_append_new(field_array(document, "sweep_limits"),
                              json_pack("{ss ss so ss}", "scenario", o->scenario, "variant",
                                        o->variant, "workers", number_or_null(o->workers), "reason",
                                        o->reason));
}
