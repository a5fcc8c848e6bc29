/* summary.json, of a run and of a comparison. */
#include "results/summary.h"

#include "results/rows.h"
#include "support/fields.h"

const char *const judgement_names[] = {"consistent", "contradicted", "mixed", "inconclusive",
                                       "not-testable"};

static json_t *texts_to_json(const text_list *texts)
{
    json_t *array = json_array();
    FOR_EACH (text, *texts)
        json_array_append_new(array, json_string(*text));
    return array;
}

/* ---- The probes ---- */

static void set_cost(json_t *row, const cost *c)
{
    set_text(row, "id", c->id);
    set_text(row, "operation", c->operation);
    set_text(row, "implementation", c->implementation);
    set_text(row, "role", c->role);
    set_text(row, "what", c->what);
    field_set_number(row, "cores", c->cores);
    field_set_estimate(row, "ns", "ci_ns", c->ns);
    field_set_estimate(row, "cpu_ns", "cpu_ci_ns", c->cpu_ns);
    field_set_number(row, "kernel_switches", c->kernel_switches);
    field_set_number(row, "missed_share", c->missed_share);
    field_set_number(row, "rounds", (double)c->rounds);
    field_set_number(row, "state", c->state);
    field_set_number(row, "latency_ns", c->latency_ns);
    field_set_estimate(row, "ratio", "ratio_ci", c->ratio);
    field_set_estimate(row, "cpu_ratio", "cpu_ratio_ci", c->cpu_ratio);
    set_flag(row, "best", c->best);
}

/* `keys` are those of the points' array, and of a point's x, value and interval. */
static void add_trend_points(json_t *parent, const trend *t, const char *const keys[4])
{
    FOR_EACH (p, t->points) {
        json_t *row = add_row(parent, keys[0]);
        field_set_number(row, keys[1], p->x);
        field_set_estimate(row, keys[2], keys[3], p->value);
        if (p->delays > 0) {
            field_set_number(row, "count", p->delays);
            field_set_number(row, "p50_ns", p->p50_ns);
            field_set_number(row, "p90_ns", p->p90_ns);
            field_set_number(row, "p99_ns", p->p99_ns);
        }
    }
}

static json_t *add_trend(json_t *document, const char *section, const trend *t, const char *x,
                         const char *value, const char *interval)
{
    json_t *row = add_row(document, section);
    set_text(row, "executor", t->executor);
    add_trend_points(row, t, (const char *[]){"points", x, value, interval});
    return row;
}

static void add_trends(json_t *document, const summary *s)
{
    FOR_EACH (t, s->indirect_cost)
        add_trend(document, "indirect_cost", t, "bytes", "ns", "ci_ns");
    FOR_EACH (t, s->wake_latency)
        add_trend(document, "wake_latency", t, "idle_ns", "ns", "ci_ns");
    FOR_EACH (t, s->spinning)
        add_trend_points(document, t,
                         (const char *[]){"spinning", "threads_per_core", "efficiency", "ci"});
    FOR_EACH (t, s->amdahl) {
        json_t *row = add_trend(document, "amdahl", t, "section_ns", "speedup", "speedup_ci");
        field_set_number(row, "cores", t->cores);
        set_flag(row, "measured_cores", t->measured_cores);
        field_set_number(row, "parallel_fraction", t->parallel_fraction);
        field_set_estimate(row, "c_ns", "c_ci_ns", t->c_ns);
    }
}

/* ---- The claims ---- */

static void set_check(json_t *row, const check *c)
{
    estimate m = isnan(c->measured.value) ? NO_ESTIMATE : c->measured;
    double scale = c->claimed_value;
    set_text(row, "id", c->id);
    set_text(row, "claim_id", c->claim_id);
    set_text(row, "claim", c->claim);
    set_text(row, "subject", c->subject);
    set_text(row, "executor", c->executor);
    set_text(row, "scenario", c->scenario);
    set_text(row, "variant", c->variant);
    set_flag(row, "counts", c->counts);
    set_text(row, "measurement", c->measurement);
    set_text(row, "claimed", c->claimed);
    field_set_number(row, "claimed_value", scale);
    set_text(row, "rule", c->rule.text);
    json_object_set_new(
        row, "rule_range",
        json_pack("[oo]", number_or_null(c->rule.low), number_or_null(c->rule.high)));
    field_set_estimate(row, "measured", "ci", m);
    set_text(row, "unit", c->unit);
    set_text(row, "measured_text", c->measured_text);
    field_set_estimate(row, "ratio", "ratio_ci",
                       (estimate){m.value / scale, m.low / scale, m.high / scale});
    field_set_number(row, "samples", (double)c->samples);
    field_set_number(row, "state", c->state);
    field_set_number(row, "cores", c->cores ? (double)c->cores : NAN);
    set_text(row, "verdict", judgement_names[c->verdict]);
    set_text_or_null(row, "direction", c->direction);
    set_text_or_null(row, "reason", c->reason);
}

static void set_verdict(json_t *row, const verdict *v, const check *checks)
{
    set_text(row, "id", v->id);
    set_text(row, "text", v->text);
    set_text(row, "verdict", judgement_names[v->verdict]);
    set_text_or_null(row, "holds", v->holds);
    set_text_or_null(row, "fails", v->fails);
    set_text_or_null(row, "open", v->open);
    set_text_or_null(row, "reason", v->reason);
    field_set_number(row, "cores", v->cores ? (double)v->cores : NAN);
    set_text_or_null(row, "other_cores", v->other_cores);
    for (size_t i = 0; i < v->check_count; i++)
        json_array_append_new(field_array(row, "checks"),
                              json_string(checks[v->first_check + i].id));
}

/* ---- The whole ---- */

static json_t *headline_to_json(const summary *s)
{
    const headline *h = &s->headline;
    json_t *block = json_pack("{s[]}", "graphs");
    field_set_number(block, "cores", h->cores ? (double)h->cores : NAN);
    field_set_number(block, "latency_ns", s->results->states[0].latency_ns);
    const headline_side *sides[] = {&h->fibers, &h->threads};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        json_t *claimed = add_row(block, "claimed");
        set_text(claimed, "executor", sides[i]->executor);
        field_set_number(claimed, "c_ns", sides[i]->claimed_c_ns);
        field_set_number(claimed, "g90_ns", sides[i]->claimed_g90_ns);
        json_t *ring = add_row(block, "ring");
        set_text(ring, "executor", sides[i]->executor);
        field_set_estimate(ring, "c_ns", "c_ci_ns", sides[i]->ring_c_ns);
    }
    FOR_EACH (g, h->graphs) {
        json_t *row = add_row(block, "graphs");
        set_graph(row, g->graph);
        field_set_number(row, "threads", g->threads ? g->threads->threads : NAN);
        field_set_estimate(row, "gap", "gap_ci", g->gap);
        field_set_estimate(row, "not_sleeping", "not_sleeping_ci", g->not_sleeping);
        field_set_estimate(row, "switching", "switching_ci", g->switching);
    }
    return block;
}

static void add_conditions(json_t *document, const summary *s)
{
    const results *r = s->results;
    FOR_EACH (w, s->warnings)
        json_array_append_new(
            field_array(document, "warnings"),
            json_pack("{ss ss ss}", "id", w->id, "text", w->text, "remedy", w->remedy));
    json_t *set_aside = json_object();
    for (int cause = LATENCY_CHANGED; cause < DISTURBANCES; cause++)
        field_set_number(set_aside, disturbance_names[cause], (double)s->samples.set_aside[cause]);
    json_object_set_new(document, "samples",
                        json_pack("{sI sI so}", "total", (json_int_t)s->samples.total, "used",
                                  (json_int_t)s->samples.used, "set_aside", set_aside));
    for (const latency_state *state = r->states; state < r->states + r->state_count; state++) {
        json_t *row = add_row(document, "latency_states");
        field_set_number(row, "latency_ns", state->latency_ns);
        field_set_number(row, "low_ns", state->low_ns);
        field_set_number(row, "high_ns", state->high_ns);
        field_set_number(row, "samples", (double)state->samples);
    }
    for (size_t i = 0; i < r->count; i++) {
        const sample *line = &r->samples[i];
        if (line->kind == SAMPLE_COUNTERS)
            set_counters(add_row(document, "counters"), line);
        if (line->kind == SAMPLE_FAILURE)
            json_array_append_new(
                field_array(document, "failures"),
                json_pack("{ss ss}", "what", line->what, "problem", line->problem));
    }
}

static json_t *new_document(const text_list *answer, const text_list *screen)
{
    return json_pack("{si so so}", "format", RESULTS_FORMAT, "screen", texts_to_json(screen),
                     "answer", texts_to_json(answer));
}

json_t *summary_to_json(const summary *s, const text_list *screen)
{
    static const char *const sections[] = {
        "verdicts",     "claims",       "warnings",          "failures",      "curves",
        "other_curves", "ratios",       "other_ratios",      "workloads",     "other_workloads",
        "not_run",      "sweep_limits", "counters",          "indirect_cost", "wake_latency",
        "spinning",     "amdahl",       "costs_other_state", "costs"};
    json_t *document = new_document(&s->answer, screen);
    json_object_set_new(document, "headline", headline_to_json(s));
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        field_array(document, sections[i]);
    FOR_EACH (v, s->verdicts)
        set_verdict(add_row(document, "verdicts"), v, s->checks.items);
    FOR_EACH (c, s->checks)
        set_check(add_row(document, "claims"), c);
    FOR_EACH (c, s->curves)
        set_curve(add_row(document, c->state ? "other_curves" : "curves"), c);
    FOR_EACH (r, s->ratios)
        set_ratio(add_row(document, r->of->state ? "other_ratios" : "ratios"), r);
    FOR_EACH (w, s->workloads)
        add_workload(document, w);
    FOR_EACH (c, s->costs)
        set_cost(add_row(document, c->leads ? "costs" : "costs_other_state"), c);
    add_trends(document, s);
    add_omissions(document, &s->results->facts);
    add_conditions(document, s);
    json_object_set(document, "machine", s->results->machine);
    return document;
}

static json_t *add_subject(json_t *block, const char *section, size_t run, const curve *c,
                           const char *id)
{
    json_t *row = add_row(block, section);
    field_set_number(row, "run", (double)run);
    if (c)
        set_graph(row, &c->graph);
    set_text(row, c ? "executor" : "id", c ? c->executor : id);
    return row;
}

json_t *comparison_to_json(const comparison *c, const text_list *screen)
{
    json_t *block = json_pack("{s[] sO s[] s[] s[] s[]}", "runs", "differences", c->differences,
                              "ratios", "costs", "skipped", "skipped_costs");
    FOR_EACH (run, c->runs) {
        json_t *row = json_pack("{ss sO s[]}", "label", run->label, "machine",
                                run->results->machine, "curves");
        json_array_append_new(field_array(block, "runs"), row);
        FOR_EACH (of, run->curves)
            if (of->state == 0)
                set_curve(add_row(row, "curves"), of);
    }
    FOR_EACH (ch, c->changes) {
        json_t *row =
            add_subject(block, ch->curve ? "ratios" : "costs", ch->run, ch->curve, ch->id);
        if (ch->curve)
            field_set_number(row, "grain_ns", ch->grain_ns);
        field_set_number(row, "base_ns", ch->base_ns);
        field_set_number(row, "value_ns", ch->value_ns);
        field_set_estimate(row, "ratio", "ratio_ci", ch->ratio);
        set_flag(row, "across_states", ch->across_states);
        json_object_set_new(row, "regression",
                            ch->judged ? json_boolean(ch->regression) : json_null());
    }
    FOR_EACH (u, c->skipped) {
        json_t *row =
            add_subject(block, u->curve ? "skipped" : "skipped_costs", u->run, u->curve, u->id);
        set_text(row, "reason", u->reason);
        set_flag(row, "missing", u->missing);
    }
    json_t *document = new_document(&c->answer, screen);
    json_object_set_new(document, "comparison", block);
    return document;
}
