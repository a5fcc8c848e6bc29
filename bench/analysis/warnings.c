#include "analysis/warnings.h"

#include "analysis/curves.h"
#include "support/units.h"

#include <string.h>

static const double NOTABLE_LOAD = 0.25;
static const double NOTABLE_SHARE = 0.05;
/* What the kernel's rounding to ticks can add up to in a short run. */
static const double TICK_NOISE_NS = 60e6;
/* Below this, a bootstrap of the median covers the truth clearly less often than it claims. */
static const double FAIR_SAMPLES = 5;

static void warn(warning_list *warnings, const char *id, const char *text, const char *remedy)
{
    APPEND(*warnings, {id, text, remedy});
}

static void check_build(warning_list *warnings, const machine_facts *m)
{
    if (strcmp(m->optimization, "0") == 0 || strcmp(m->optimization, "g") == 0)
        warn(warnings, "debug-build",
             "This is a debug build without optimisation, which inflates every c.",
             "Configure with --buildtype=release, or use scripts/reproduce.");
    if (*m->sanitizers && strcmp(m->sanitizers, "none") != 0)
        warn(warnings, "sanitizer", "This build has sanitizers, which slow executors unequally.",
             "Configure with -Db_sanitize=none.");
}

static void check_choices(warning_list *warnings, const machine_facts *m)
{
    FOR_EACH (setting, m->environment)
        warn(warnings, "environment", lasting_format("The executors ran with %s.", *setting),
             "Leave out --env to measure each runtime as it comes.");
    if (*m->cpus_left_out)
        warn(warnings, "cpus-left-out",
             lasting_format("CPUs %s are of another kind, and were left out.", m->cpus_left_out),
             "Name them in --cpus to measure them.");
}

static void check_machine(warning_list *warnings, const machine_facts *m)
{
    if (m->busy_share >= NOTABLE_LOAD)
        warn(warnings, "load",
             lasting_format("Other load kept the chosen CPUs %.0f%% busy at the start.",
                            m->busy_share * 100),
             "Stop other programs, or choose idle CPUs with --cpus.");
    if (m->unequal_cores)
        warn(warnings, "unequal-cores",
             "The chosen CPUs share a physical core or differ in kind, so P of them do "
             "less than P times the work of the first.",
             "Leave out --cpus, or read the fit's slope as that loss.");
    if (*m->governor && strcmp(m->governor, "performance") != 0)
        warn(warnings, "governor",
             "The frequency governor is not 'performance', so cores that sleep between "
             "tasks may run at a lower clock.",
             "Run 'cpupower frequency-set -g performance' as root.");
    if (m->boost)
        warn(warnings, "boost",
             "Frequency boost is on, so the serial run may get a higher clock than a "
             "run on all cores.",
             "Switch boost off for the run, or read the fit's slope as that loss.");
    if (m->cpu_quota < (double)m->cpus)
        warn(warnings, "quota",
             lasting_format("The cgroup's quota of %s CPUs is less than the run uses.",
                            show_number(m->cpu_quota).text),
             "Raise the quota, or give the container whole CPUs (--cpuset-cpus).");
}

warning_list machine_warnings(const machine_facts *m)
{
    warning_list warnings = {0};
    check_build(&warnings, m);
    check_choices(&warnings, m);
    check_machine(&warnings, m);
    return warnings;
}

static void check_set_aside(warning_list *warnings, const sample_counts *counts)
{
    static const struct {
        disturbance cause;
        const char *text, *remedy;
    } causes[] = {
        {THROTTLED, "the cgroup's quota throttled them",
         "Raise the quota, or give the container whole CPUs (--cpuset-cpus)."},
        {STEAL, "the hypervisor took time from them",
         "Use a machine with dedicated cores, or run when the host is quieter."},
        {LATENCY_CHANGED, "the core-to-core latency changed during them",
         "Pin the virtual CPUs on the host, or measure on bare metal."},
    };
    double total = (double)counts->total;
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        double count = (double)counts->set_aside[causes[i].cause];
        if (count > NOTABLE_SHARE * total)
            warn(warnings, disturbance_names[causes[i].cause],
                 lasting_format("%.0f of %.0f samples were set aside because %s.", count, total,
                                causes[i].text),
                 causes[i].remedy);
    }
}

static void check_load(warning_list *warnings, const results *r)
{
    double other_ns = 0;
    double total_ns = 0;
    for (size_t i = 0; i < r->count; i++) {
        const sample *s = &r->samples[i];
        double cores_ns = s->conditions.elapsed_ns * (double)s->graph.cores;
        if (cores_ns > 0 && !isnan(s->conditions.other_load_ns)) {
            other_ns += s->conditions.other_load_ns;
            total_ns += cores_ns;
        }
    }
    if (other_ns > NOTABLE_SHARE * total_ns + TICK_NOISE_NS)
        warn(warnings, "load-during-run",
             lasting_format("Other programs used %.0f%% of the measured cores during the run.",
                            other_ns / total_ns * 100),
             "Stop them, or choose idle CPUs with --cpus, and measure again.");
}

static void check_states(warning_list *warnings, const results *r)
{
    if (r->state_count < 2)
        return;
    size_t others = 0;
    for (int i = 1; i < r->state_count; i++)
        others += r->states[i].samples;
    warn(warnings, "latency-states",
         lasting_format("%zu samples met another latency, chiefly %s from core to core, and are "
                        "kept apart.",
                        others, show_duration(r->states[1].latency_ns).text),
         "Compare figures only within one state. Pinning the virtual CPUs on the host ends this.");
}

static void check_completeness(warning_list *warnings, const results *r)
{
    double taken = 0;
    for (size_t i = 0; i < r->count; i++)
        taken += r->samples[i].kind == SAMPLE_SWEEP &&
                 (double)r->samples[i].round < r->facts.planned_rounds;
    if (r->repeated_lines)
        warn(
            warnings, "repeated-lines",
            lasting_format("samples.jsonl:%zu: a copy of an earlier line was ignored (%zu in all).",
                           r->first_repeated, r->repeated_lines),
            "Each sample counts once, so the figures are as without the copies.");
    if (r->torn_line)
        warn(warnings, "torn-line",
             lasting_format("samples.jsonl:%zu: the last line is cut off, and was ignored.",
                            r->torn_line),
             "If the run was interrupted, --resume finishes it; else copy the folder again.");
    if (taken < r->facts.planned_samples)
        warn(warnings, "incomplete",
             lasting_format("The sweep has %.0f of its %.0f planned samples.", taken,
                            r->facts.planned_samples),
             "--resume takes the rest.");
}

static void check_kinds(warning_list *warnings, const results *r)
{
    size_t unknown = 0;
    const char *first = NULL;
    for (size_t i = 0; i < r->count; i++)
        if (r->samples[i].kind == SAMPLE_UNKNOWN && unknown++ == 0)
            first = sample_kind_name(&r->samples[i]);
    if (unknown)
        warn(warnings, "unknown-kind",
             lasting_format("Samples of an unknown kind, such as '%s', were skipped: %zu.", first,
                            unknown),
             "A later release may read them.");
}

static void check_tasks(warning_list *warnings, const summary *s)
{
    FOR_EACH (c, s->checks)
        if (is_uneven(c->variant))
            return;
    if (s->checks.count)
        warn(warnings, "equal-tasks",
             "This run has no uneven tasks, so the claims are judged on equal ones alone.",
             "Run 'weft-bench claims' again, without --imbalance.");
}

static void check_points(warning_list *warnings, const curve_list *curves)
{
    size_t samples = 0, too_good = 0, thin = 0;
    FOR_EACH (c, *curves) {
        for (size_t i = 0; i < c->points.count && c->state == 0; i++) {
            size_t count = c->points.items[i].samples.count;
            samples += count;
            too_good += c->points.items[i].efficiency.low > 1 + NOTABLE_SHARE;
            thin += (double)count < FAIR_SAMPLES ? count : 0;
        }
    }
    if (too_good)
        warn(warnings, "baseline",
             lasting_format("Efficiency is clearly above 100%% at %zu of the points, so the serial "
                            "baseline was too slow there.",
                            too_good),
             "Run on an idle machine. A working set that fits several caches but not one does it "
             "too.");
    /* By samples, since a run leaves the points that decide nothing thin on purpose. */
    if (2 * thin > samples)
        warn(warnings, "few-samples",
             lasting_format(
                 "Most points have under %.0f samples, so their intervals are too narrow.",
                 FAIR_SAMPLES),
             "For figures to quote, leave out --quick or ask for more --rounds.");
}

warning_list run_warnings(const summary *s)
{
    warning_list warnings = machine_warnings(&s->results->facts);
    check_completeness(&warnings, s->results);
    check_kinds(&warnings, s->results);
    check_tasks(&warnings, s);
    check_set_aside(&warnings, &s->samples);
    check_load(&warnings, s->results);
    check_points(&warnings, &s->curves);
    check_states(&warnings, s->results);
    return warnings;
}
