#include "analysis/summarise.h"

#include "analysis/claims.h"
#include "analysis/curves.h"
#include "analysis/warnings.h"

static sample_counts count_samples(const results *r)
{
    sample_counts counts = {0};
    for (size_t i = 0; i < r->count; i++) {
        const sample *s = &r->samples[i];
        if (s->kind == SAMPLE_FAILURE || s->kind == SAMPLE_UNKNOWN)
            continue;
        for (disturbance cause = LATENCY_CHANGED; cause < DISTURBANCES; cause++) {
            counts.set_aside[cause] += (size_t)s->retakes[cause] + (sample_disturbance(s) == cause);
            counts.total += (size_t)s->retakes[cause];
        }
        counts.total++;
        counts.used += !sample_disturbance(s);
    }
    return counts;
}

summary summarise(const results *r)
{
    summary s = {.results = r, .samples = count_samples(r), .curves = curves_collect(r)};
    FOR_EACH (c, s.curves)
        curve_analyse(c);
    probe_index probes = probe_index_make(r);
    add_ratios(&s);
    add_workloads(&s);
    add_costs(&s.costs, &probes);
    add_trends(&s, &probes);
    if (r->facts.claims_asked)
        judge_claims(&(evidence){r, &s.curves, &probes, NULL}, &s.checks, &s.verdicts);
    add_headline(&s, &probes);
    add_answer(&s);
    s.warnings = run_warnings(&s);
    probe_index_free(&probes);
    return s;
}

void summary_free(summary *s)
{
    trend_list *trends[] = {&s->indirect_cost, &s->wake_latency, &s->spinning, &s->amdahl};
    for (size_t i = 0; i < COUNT_OF(trends); i++) {
        FOR_EACH (t, *trends[i])
            free(t->points.items);
        free(trends[i]->items);
    }
    FOR_EACH (w, s->workloads) {
        free(w->series.items);
        free(w->controls.items);
    }
    curves_free(&s->curves);
    free(s->warnings.items);
    free(s->ratios.items);
    free(s->workloads.items);
    free(s->costs.items);
    free(s->checks.items);
    free(s->verdicts.items);
    free(s->headline.graphs.items);
    free(s->answer.items);
    *s = (summary){0};
}
