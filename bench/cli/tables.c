#include "cli/tables.h"

#include "analysis/curves.h"
#include "analysis/summarise.h"
#include "cli/screen.h"
#include "support/table.h"
#include "support/units.h"
#include "support/values.h"

#include <string.h>

enum { FEW_GRAINS = 4 };

static void print_titled(table *lines, const char *title, FILE *out)
{
    if (lines->count)
        fprintf(out, "\n%s\n", title);
    table_print(lines, out);
}

/* ---- The sweep ---- */

/* In rising order. It stops once there are more than a few. */
static number_list grains_of(const curve_list *curves)
{
    number_list grains = {0};
    FOR_EACH (c, *curves)
        for (size_t i = 0; i < c->points.count && grains.count <= FEW_GRAINS; i++)
            number_list_add(&grains, c->points.items[i].grain_ns);
    stats_sort(grains.items, grains.count);
    return grains;
}

bool has_few_grains(const curve_list *curves)
{
    number_list grains = grains_of(curves);
    free(grains.items);
    return grains.count <= FEW_GRAINS;
}

static const char *crossing_text(crossing_kind kind, estimate ns)
{
    if (kind == NOT_REACHED)
        return "not reached";
    return kind == AT_MOST ? lasting_format("<= %s", show_duration(ns.value).text)
                           : lasting_text(show_estimate(ns, show_duration).text);
}

static void print_fits(const curve_list *curves, FILE *out)
{
    table lines = {0};
    table_row(&lines, "executor\tfitted c\tslope\tMETG(50%%)\tg90\tsuspended\tthreads\t");
    FOR_EACH (c, *curves)
        table_row(&lines, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", c->executor,
                  show_estimate(c->c_ns, show_duration).text, show_number(c->slope.value).text,
                  crossing_text(c->g50.kind, (estimate){c->metg_ns.value, NAN, NAN}),
                  crossing_text(c->g90.kind, c->g90.g_ns), show_percent(c->suspended_share).text,
                  show_exact(c->threads).text, c->fit_error > FIT_TOLERANCE ? "c varies" : "");
    table_print(&lines, out);
}

static const char *ratio_remark(const ratio *r)
{
    if (r->counts)
        return r->best_peer ? "best peer" : "";
    return r->best_peer ? "best peer; ours is no faster than serial"
                        : "ours is no faster than serial";
}

static void add_point_row(table *lines, const curve *c, const point *p, const ratio_list *ratios)
{
    const ratio *against = NULL;
    FOR_EACH (r, *ratios)
        against = r->against == c && r->grain_ns == p->grain_ns ? r : against;
    table_row(lines, "%s\t%s\t%s\t%s\t%s\t%s\t%zu\t%s\t%s", show_duration(p->grain_ns).text,
              c->executor, show_estimate(p->c_ns, show_duration).text,
              show_percent(p->efficiency.value).text, show_number(p->speedup.value).text,
              show_percent(p->suspended_share).text, p->samples.count,
              against ? show_estimate(against->ratio, show_number).text : "",
              against ? ratio_remark(against) : "");
}

static void print_points(const curve_list *curves, const ratio_list *ratios, FILE *out)
{
    table lines = {0};
    table_row(&lines, "grain\texecutor\tc\tefficiency\tspeed-up\tsuspended\tn\t%s%s\t",
              ratios->count ? ratios->items->of->executor : "", ratios->count ? " / this" : "");
    number_list grains = grains_of(curves);
    for (size_t i = 0; i < grains.count; i++)
        FOR_EACH (c, *curves)
            if (curve_point(c, grains.items[i]))
                add_point_row(&lines, c, curve_point(c, grains.items[i]), ratios);
    free(grains.items);
    table_print(&lines, out);
}

static void add_best_peer_row(table *lines, const ratio *r)
{
    bool whole = isnan(r->grain_ns);
    if (!r->best_peer || !(whole || r->grain_ns == 250 || r->grain_ns == 1000))
        return;
    if (!lines->count)
        table_row(lines, "against the best peer\tfibers\tefficiency\tpeer\t\tefficiency\tratio\t");
    table_row(lines, "%s%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", whole ? "g90" : "c at ",
              whole ? "" : show_duration(r->grain_ns).text, show_duration(r->value_ns).text,
              show_percent(r->efficiency).text, r->against->executor,
              show_duration(r->against_ns).text, show_percent(r->against_efficiency).text,
              show_estimate(r->ratio, show_number).text, r->counts ? "" : "does not count");
}

static void print_heading(const summary *s, const curve *first, FILE *out)
{
    double latency_ns = s->results->states[first->state].latency_ns;
    fprintf(out, "\n%s", graph_title(&first->graph));
    if (first->graph.cores > 1 && !isnan(latency_ns))
        fprintf(out, ", %s%s", latency_words(s, first->graph.cores, first->state),
                first->state > 0 ? " (a rarer state)" : "");
    fputc('\n', out);
}

static void print_graph(const summary *s, const curve_list *curves, const ratio_list *ratios,
                        FILE *out)
{
    /* A rare state catches a few grains by chance, and a fit through those would mislead. */
    bool with_fits = curves->items->state == 0 || !has_few_grains(curves);
    table peers = {0};
    FOR_EACH (r, *ratios)
        add_best_peer_row(&peers, r);
    if (with_fits || peers.count)
        print_heading(s, curves->items, out);
    if (with_fits)
        print_fits(curves, out);
    table_print(&peers, out);
}

static void print_sweep(const summary *s, FILE *out)
{
    bool each_point = has_few_grains(&s->curves);
    for (size_t first = 0, passed = 0; first < s->curves.count;) {
        curve_list curves = curves_of_graph(&s->curves, first);
        ratio_list ratios = {passed < s->ratios.count ? &s->ratios.items[passed] : NULL, 0};
        for (; passed < s->ratios.count && s->ratios.items[passed].of < curves.items + curves.count;
             passed++)
            ratios.count++;
        if (each_point) {
            print_heading(s, curves.items, out);
            print_points(&curves, &ratios, out);
        } else {
            print_graph(s, &curves, &ratios, out);
        }
        first += curves.count;
    }
}

static void print_left_out(const machine_facts *facts, FILE *out)
{
    table lines = {0};
    FOR_EACH (o, facts->not_run)
        table_row(&lines, "%s on %s\t%s", o->executor, o->scenario, o->reason);
    FOR_EACH (o, facts->sweep_limits)
        table_row(&lines, "%s%s%s, workers %.0f\t%s", o->scenario, *o->variant ? ", " : "",
                  o->variant, o->workers, o->reason);
    print_titled(&lines, "Not run", out);
}

static void add_series_row(table *lines, const curve *c, const char *remark)
{
    const point *best = c->points.items;
    for (const point *p = best; p < c->points.items + c->points.count; p++)
        best = p->speedup.value > best->speedup.value ? p : best;
    double latency_ns = NAN;
    FOR_EACH (metric, best->metrics)
        latency_ns = strcmp(metric->name, "frame_latency_ns") == 0 ? metric->value : latency_ns;
    table_row(lines, "%s%s\t%s\t%s\t%s", c->executor, remark,
              show_estimate(best->speedup, show_number).text, show_duration(best->g_ns).text,
              show_duration(latency_ns).text);
}

static void print_workload(const workload *w, FILE *out)
{
    table lines = {0};
    table_row(&lines, "executor\tbest speed-up\tat g\tframe latency");
    FOR_EACH (c, w->series)
        add_series_row(&lines, *c, "");
    FOR_EACH (c, w->controls)
        add_series_row(&lines, *c, ", whole frames");
    print_titled(&lines, graph_title(&w->series.items[0]->graph), out);
}

static void print_gaps(const headline *h, FILE *out)
{
    table lines = {0};
    FOR_EACH (g, h->graphs) {
        if (isnan(g->gap.value) || !g->pool_spin)
            continue;
        if (!lines.count)
            table_row(&lines, "\tthreads\tthe gap\tnot sleeping\tswitching");
        table_row(&lines, "%s\t%s\t%s\t%s\t%s", graph_title(g->graph),
                  show_exact(g->threads->threads).text, show_estimate(g->gap, show_number).text,
                  show_estimate(g->not_sleeping, show_number).text,
                  show_estimate(g->switching, show_number).text);
    }
    print_titled(&lines, "The gap in g90, from threads to pool-spin and from there to fibers", out);
}

/* ---- Counters ---- */

static void add_counted(table *lines, const sample *s, const counted_events *counted)
{
    char *cells = NULL;
    FOR_EACH (event, counted->events)
        if (!isnan(event->per_segment))
            append_text(&cells, "\t",
                        lasting_format("%s %s", event->name, show_number(event->per_segment).text));
    if (cells)
        table_row(lines, "%s\t%s\t%s\t%s\t%s", graph_title(&s->graph), s->executor,
                  show_duration(s->grain_ns).text, counted->domain, cells);
    free(cells);
}

static void add_uncounted(table *lines, const counted_events *counted)
{
    const char *said = NULL;
    FOR_EACH (event, counted->events) {
        if (!isnan(event->per_segment))
            continue;
        if (said && strcmp(said, event->reason) == 0)
            table_row(lines, "%s\tlikewise", event->name);
        else
            table_row(lines, "%s\t%s; %s", event->name, event->reason, event->remedy);
        said = event->reason;
    }
}

static void print_counters(const results *r, FILE *out)
{
    table counts = {0};
    table missing = {0};
    for (size_t i = 0; i < r->count; i++) {
        if (r->samples[i].kind != SAMPLE_COUNTERS)
            continue;
        counted_events counted = sample_events(&r->samples[i]);
        add_counted(&counts, &r->samples[i], &counted);
        if (!missing.count)
            add_uncounted(&missing, &counted);
        free(counted.events.items);
    }
    print_titled(&counts, "Events per segment", out);
    print_titled(&missing, "Events that could not be counted", out);
}

/* ---- Operations and claims ---- */

static void print_costs(const cost_list *costs, bool leading, const char *title, FILE *out)
{
    table lines = {0};
    FOR_EACH (c, *costs) {
        if (c->leads != leading)
            continue;
        if (!lines.count)
            table_row(&lines, "probe\ttime\tCPU time\tweft / this\tcache line");
        table_row(&lines, "%s\t%s\t%s\t%s%s\t%s", c->id, show_estimate(c->ns, show_duration).text,
                  show_duration(c->cpu_ns.value).text, show_estimate(c->ratio, show_number).text,
                  c->best ? " *" : "", show_duration(c->latency_ns).text);
        if (isfinite(c->missed_share))
            table_row(&lines, "  frames missed\t%s", show_percent(c->missed_share).text);
    }
    print_titled(&lines, title, out);
}

static void print_verdict(const verdict *v, const check *checks, FILE *out)
{
    fprintf(out, "\n%s, %s: %s\n", v->id, judgement_names[v->verdict], v->text);
    table lines = {0};
    for (const check *c = checks; c < checks + v->check_count; c++) {
        if (c == checks || strcmp(c->measurement, c[-1].measurement) != 0) {
            table_print(&lines, out);
            fprintf(out, "  Measured: %s\n", c->measurement);
        }
        table_row(&lines, "%s%s\t%s\t%s\t%s%s%s\t%s", c->subject, c->counts ? "" : " (beside)",
                  c->measured_text, c->rule.text, judgement_names[c->verdict],
                  *c->direction ? ": " : "", c->direction, c->reason);
    }
    table_print(&lines, out);
}

void print_tables(const summary *s, FILE *out)
{
    print_sweep(s, out);
    print_left_out(&s->results->facts, out);
    print_gaps(&s->headline, out);
    FOR_EACH (w, s->workloads)
        if (workload_leads(s, w))
            print_workload(w, out);
    print_counters(s->results, out);
    print_costs(&s->costs, true, "Single operations, with 95% intervals (* the fastest equivalent)",
                out);
    print_costs(&s->costs, false, "The same while the cores were at another distance", out);
    FOR_EACH (v, s->verdicts)
        print_verdict(v, &s->checks.items[v->first_check], out);
}

void print_warnings(const warning_list *warnings, FILE *out)
{
    FOR_EACH (w, *warnings) {
        fputs("Warning: ", out);
        print_text(w->text, strlen(w->text), out);
        fprintf(out, "\n         %s\n", w->remedy);
    }
}

void print_conditions(const summary *s, FILE *out)
{
    const sample_counts *counts = &s->samples;
    fprintf(out,
            "\n%zu of %zu samples were used. Set aside: %zu for a change of latency, %zu for "
            "steal, %zu for throttling.\n",
            counts->used, counts->total, counts->set_aside[LATENCY_CHANGED],
            counts->set_aside[STEAL], counts->set_aside[THROTTLED]);
    print_warnings(&s->warnings, out);
    table lines = {0};
    for (size_t i = 0; i < s->results->count; i++)
        if (s->results->samples[i].kind == SAMPLE_FAILURE)
            table_row(&lines, "%s %s", s->results->samples[i].what, s->results->samples[i].problem);
    print_titled(&lines, "Failures", out);
}
