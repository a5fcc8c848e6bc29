/* `weft-bench claims`: the sweep and the probes, then a verdict on each claim. */
#include "claims/claims.h"

#include "costs/costs.h"
#include "measure/session.h"
#include "measure/sweep.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"
#include "timeline/timeline.h"

#include <math.h>
#include <string.h>

static void check(const evidence *e, const claim *c, subject s, json_t *rows)
{
    finding f = c->measure(e, s);
    if (c->needs_two_cpus && e->cpus == 1)
        f = qualified(f, NOT_TESTABLE, "it takes two CPUs, and the run had one");
    if (f.state > 0)
        f = qualified(f, f.standing, "%s%sin a rarer latency state, of %s", f.reason,
                      f.reason[0] ? "; " : "",
                      show_duration(e->results->states[f.state].latency_ns).text);
    json_array_append_new(rows, claim_judge(c, s, f));
}

static void check_subjects(const evidence *e, const claim *c, const char *scenario, json_t *rows)
{
    if (c->subjects) {
        for (const char *const *name = c->subjects; *name; name++)
            check(e, c, (subject){*name, scenario}, rows);
        return;
    }
    size_t i;
    json_t *curve;
    json_array_foreach (e->curves, i, curve)
        if (field_is(curve, "scenario", scenario))
            check(e, c, (subject){field_text(curve, "executor"), scenario}, rows);
}

static void check_claim(const evidence *e, const claim *c, json_t *rows)
{
    size_t before = json_array_size(rows);
    if (!c->scenarios)
        check_subjects(e, c, NULL, rows);
    for (const char *const *scenario = c->scenarios; scenario && *scenario; scenario++)
        check_subjects(e, c, *scenario, rows);
    /* A claim is never dropped in silence. */
    if (json_array_size(rows) == before)
        json_array_append_new(
            rows, claim_judge(c, (subject){"any", NULL}, found((estimate){NAN, NAN, NAN})));
}

static int count_verdicts(const json_t *rows, const char *verdict)
{
    int count = 0;
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        count += field_is(row, "verdict", verdict);
    return count;
}

static void analyse(const results *r, json_t *summary)
{
    json_t *rows = field_array(summary, "claims");
    evidence e = evidence_gather(r, summary);
    if (json_object_get(json_object_get(r->machine, "plan"), claims_part.name)) {
        for (size_t i = 0; i < claim_count; i++)
            check_claim(&e, &claim_table[i], rows);
        json_array_append_new(
            field_array(summary, "answer"),
            json_sprintf("Of %zu checks of the published cost claims, this machine bears out %d "
                         "and contradicts %d; it leaves %d inconclusive and cannot test %d.",
                         json_array_size(rows), count_verdicts(rows, "consistent"),
                         count_verdicts(rows, "contradicted"), count_verdicts(rows, "inconclusive"),
                         count_verdicts(rows, "not-testable")));
    }
    claims_add_plots(&e, summary);
    evidence_free(&e);
}

static void print(const json_t *summary, FILE *out)
{
    table t = {0};
    const json_t *previous = NULL;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(summary, "claims"), i, row) {
        bool new_claim = !field_is(previous, "claim", field_text(row, "claim"));
        if (new_claim || !field_is(previous, "measurement", field_text(row, "measurement"))) {
            if (previous)
                table_print(&t, out);
            if (new_claim)
                fprintf(out, "\n%s\n", field_text(row, "claim"));
            fprintf(out, "  Measured: %s\n", field_text(row, "measurement"));
        }
        const char *direction = field_text(row, "direction");
        table_row(&t, "%s\t%s\t%s\t%s%s%s\t%s", field_text(row, "subject"),
                  field_text(row, "measured_text"), field_text(row, "rule"),
                  field_text(row, "verdict"), *direction ? ": " : "", direction,
                  field_text(row, "reason"));
        previous = row;
    }
    if (previous)
        table_print(&t, out);
}

/* It takes no samples of its own. Its place in the plan says that verdicts were asked for. */
static json_t *plan(const options *o, const cores *c)
{
    (void)o;
    (void)c;
    return json_pack("{si}", "seconds", 0);
}

const part claims_part = {.name = "claims", .plan = plan, .analyse = analyse, .print = print};

static int run_claims(const options *o)
{
    options wide = *o;
    wide.everything = true;
    return session_run(&wide, (const part *[]){&sweep_part, &counters_part, &timeline_part,
                                               &probe_part, &claims_part, NULL});
}

const command claims_command = {
    .name = "claims",
    .operands = "",
    .purpose = "measure all that the cost claims need, then give a verdict on each",
    .accepts = OPTION_MEASURE | OPTION_EXECUTOR | OPTION_SWEEP,
    .run = run_claims,
};
