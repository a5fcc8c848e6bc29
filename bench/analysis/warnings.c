#include "analysis/warnings.h"

#include "part.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double NOTABLE_LOAD = 0.25;
static const double NOTABLE_SHARE = 0.05;
/* What the kernel's rounding to ticks can add up to in a short run. */
static const double TICK_NOISE_NS = 60e6;
/* Below this, a bootstrap of the median covers the truth clearly less often than it claims. */
static const double ENOUGH_SAMPLES = 5;

/* Takes over `text`. */
static void warn(json_t *warnings, const char *id, char *text, const char *remedy)
{
    json_array_append_new(warnings,
                          json_pack("{ss ss ss}", "id", id, "text", text, "remedy", remedy));
    free(text);
}

static void check_build(json_t *warnings, const json_t *build)
{
    if (field_is(build, "optimization", "0") || field_is(build, "optimization", "g"))
        warn(warnings, "debug-build",
             format_text("This is a debug build without optimisation, which inflates every c."),
             "Configure with --buildtype=release, or use scripts/reproduce.");
    if (*field_text(build, "sanitizers") && !field_is(build, "sanitizers", "none"))
        warn(warnings, "sanitizer",
             format_text("This build has sanitizers, which slow executors unequally."),
             "Configure with -Db_sanitize=none.");
}

json_t *machine_warnings(const json_t *machine)
{
    json_t *warnings = json_array();
    check_build(warnings, json_object_get(machine, "build"));

    const json_t *at_start = json_object_get(machine, "conditions");
    if (field_number(at_start, "busy_share") >= NOTABLE_LOAD)
        warn(warnings, "load",
             format_text("Other load kept the chosen CPUs %.0f%% busy at the start.",
                         field_number(at_start, "busy_share") * 100),
             "Stop other programs, or choose idle CPUs with --cpus.");
    if (json_is_true(json_object_get(at_start, "unequal_cores")))
        warn(warnings, "unequal-cores",
             format_text("The chosen CPUs share a physical core or differ in kind, so P of them do "
                         "less than P times the work of the first."),
             "Leave out --cpus, or read the fit's slope as that loss.");

    const json_t *system = json_object_get(machine, "system");
    if (*field_text(system, "governor") && !field_is(system, "governor", "performance"))
        warn(warnings, "governor",
             format_text("The frequency governor is not 'performance', so cores that sleep between "
                         "tasks may run at a lower clock."),
             "Run 'cpupower frequency-set -g performance' as root.");
    if (json_is_true(json_object_get(system, "boost")))
        warn(warnings, "boost",
             format_text("Frequency boost is on, so the serial run may get a higher clock than a "
                         "run on all cores."),
             "Switch boost off for the run, or read the fit's slope as that loss.");

    double quota = field_number(json_object_get(machine, "limits"), "cpu_quota");
    if (quota < (double)json_array_size(json_object_get(machine, "cpus")))
        warn(warnings, "quota",
             format_text("The cgroup's quota of %s CPUs is less than the run uses.",
                         show_number(quota).text),
             "Raise the quota, or give the container whole CPUs (--cpuset-cpus).");
    return warnings;
}

static void check_set_aside(json_t *warnings, const json_t *counts)
{
    static const struct {
        const char *cause, *text, *remedy;
    } causes[] = {
        {"throttled", "the cgroup's quota throttled them",
         "Raise the quota, or give the container whole CPUs (--cpuset-cpus)."},
        {"steal", "the hypervisor took time from them",
         "Use a machine with dedicated cores, or run when the host is quieter."},
        {"latency_changed", "the core-to-core latency changed during them",
         "Pin the virtual CPUs on the host, or measure on bare metal."},
    };
    double total = field_number(counts, "total");
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        double count = field_number(json_object_get(counts, "set_aside"), causes[i].cause);
        if (count > NOTABLE_SHARE * total)
            warn(warnings, causes[i].cause,
                 format_text("%.0f of %.0f samples were set aside because %s.", count, total,
                             causes[i].text),
                 causes[i].remedy);
    }
}

static void check_load(json_t *warnings, const results *r)
{
    double other_ns = 0;
    double total_ns = 0;
    const char *kind;
    json_t *samples;
    json_object_foreach (r->samples, kind, samples) {
        for (size_t i = 0; i < json_array_size(samples); i++) {
            const json_t *sample = json_array_get(samples, i);
            double cores_ns = field_number(sample, "elapsed_ns") * field_number(sample, "cores");
            if (isnan(cores_ns + field_number(sample, "other_load_ns")))
                continue;
            other_ns += field_number(sample, "other_load_ns");
            total_ns += cores_ns;
        }
    }
    if (other_ns > NOTABLE_SHARE * total_ns + TICK_NOISE_NS)
        warn(warnings, "load-during-run",
             format_text("Other programs used %.0f%% of the measured cores during the run.",
                         other_ns / total_ns * 100),
             "Stop them, or choose idle CPUs with --cpus, and measure again.");
}

static void check_states(json_t *warnings, const results *r)
{
    if (r->state_count < 2)
        return;
    size_t others = 0;
    for (int i = 1; i < r->state_count; i++)
        others += r->states[i].samples;
    warn(warnings, "latency-states",
         format_text("The core-to-core latency changed during the run: %zu samples were taken at "
                     "about %s, and %zu in other states, chiefly at %s.",
                     r->states[0].samples, show_duration(r->states[0].latency_ns).text, others,
                     show_duration(r->states[1].latency_ns).text),
         "Compare figures only within one state. Pinning the virtual CPUs on the host ends this.");
}

static void check_completeness(json_t *warnings, const results *r)
{
    const json_t *plan = json_object_get(json_object_get(r->machine, "plan"), sweep_part.name);
    double taken = 0;
    size_t i;
    const json_t *sample;
    json_array_foreach (results_samples(r, sweep_part.name), i, sample)
        taken += field_number(sample, "round") < field_number(plan, "rounds");
    if (r->torn_line)
        warn(warnings, "torn-line",
             format_text("samples.jsonl:%zu: the last line is cut off, and was ignored.",
                         r->torn_line),
             "If the run was interrupted, --resume finishes it; else copy the folder again.");
    if (taken < field_number(plan, "samples"))
        warn(warnings, "incomplete",
             format_text("The sweep has %.0f of its %.0f planned samples.", taken,
                         field_number(plan, "samples")),
             "--resume takes the rest.");
}

static void check_kinds(json_t *warnings, const results *r)
{
    const char *kind;
    json_t *samples;
    json_object_foreach (r->samples, kind, samples)
        if (!part_named(kind) && strcmp(kind, RESULTS_FAILURE) != 0)
            warn(warnings, "unknown-kind",
                 format_text("Samples of the unknown kind '%s' were skipped: %zu.", kind,
                             json_array_size(samples)),
                 "A later release, or a build with more parts, may read them.");
}

static void check_points(json_t *warnings, const json_t *curves)
{
    json_t *points = json_array();
    size_t i;
    const json_t *item;
    json_array_foreach (curves, i, item)
        json_array_extend(points, json_object_get(item, "points"));
    size_t too_good = 0;
    json_array_foreach (points, i, item)
        too_good += field_estimate(item, "efficiency", "efficiency_ci").low > 1 + NOTABLE_SHARE;
    if (too_good)
        warn(warnings, "baseline",
             format_text("Efficiency is clearly above 100%% at %zu of the points, so the serial "
                         "baseline was too slow there.",
                         too_good),
             "Run on an idle machine. A working set that fits several caches but not one does it "
             "too.");
    if (field_median(points, "samples") < ENOUGH_SAMPLES)
        warn(warnings, "few-samples",
             format_text("Most points have under %.0f samples, so their intervals are too narrow.",
                         ENOUGH_SAMPLES),
             "For figures to quote, leave out --quick or ask for more --rounds.");
    json_decref(points);
}

json_t *run_warnings(const results *r, const json_t *summary)
{
    json_t *warnings = machine_warnings(r->machine);
    check_completeness(warnings, r);
    check_kinds(warnings, r);
    check_set_aside(warnings, json_object_get(summary, "samples"));
    check_load(warnings, r);
    check_states(warnings, r);
    check_points(warnings, json_object_get(summary, "curves"));
    return warnings;
}

void print_warnings(const json_t *warnings, FILE *out)
{
    size_t i;
    const json_t *warning;
    json_array_foreach (warnings, i, warning)
        fprintf(out, "Warning: %s\n         %s\n", field_text(warning, "text"),
                field_text(warning, "remedy"));
}
