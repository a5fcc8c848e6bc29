/* The cost claims of the "Why fibers" article, and how each is judged. */
#ifndef BENCH_CLAIMS_CLAIMS_H
#define BENCH_CLAIMS_CLAIMS_H

#include "costs/samples.h"
#include "part.h"
#include "support/stats.h"

extern const part claims_part;
extern const command claims_command;

/* All that a claim is judged on. It comes from the folder alone. */
typedef struct evidence {
    const results *results;
    probe_samples probes;
    /* The summary's curves of the synthetic graphs, in their default shapes, on the most cores. */
    json_t *curves;
    /* How many CPUs the run could use. */
    int cpus;
} evidence;

evidence evidence_gather(const results *r, const json_t *summary);
void evidence_free(evidence *e);

/* One check of a claim: for an executor or a probe, and on a scenario if the claim names any. */
typedef struct subject {
    const char *name;
    const char *scenario;
} subject;

typedef enum standing {
    /* The rule decides. */
    JUDGED,
    /* The measurement cannot bear a verdict, whatever its interval. */
    DOUBTFUL,
    NOT_TESTABLE
} standing;

typedef struct finding {
    /* Where only a bound is known, the value is NAN and the other end is 0 or infinite. */
    estimate measured;
    standing standing;
    /* The latency state of its samples. */
    int state;
    /* Why it is not judged, or what a reader should know beside the verdict. May be empty. */
    char reason[256];
} finding;

typedef finding measure_fn(const evidence *e, subject s);

typedef enum unit { NANOSECONDS, RATIO, EFFICIENCY, PER_SEGMENT, SHARE } unit;

/* The claim holds if the whole interval lies from `low` to `high`. */
typedef struct rule {
    const char *text;
    double low, high;
} rule;

typedef struct claim {
    const char *id;
    /* Neighbouring rows that test one statement share it. */
    const char *statement;
    const char *measurement;
    measure_fn *measure;
    unit unit;
    const char *claimed;
    /* NAN if the article gives no figure. */
    double claimed_value;
    rule rule;
    /* Each ends with NULL, and each pair is one check. No scenarios: once for each subject. No
     * subjects: once for each executor that has a curve. */
    const char *const *subjects;
    const char *const *scenarios;
    bool needs_two_cpus;
} claim;

extern const claim claim_table[];
extern const size_t claim_count;

/* A row of the summary's `claims`. */
json_t *claim_judge(const claim *c, subject s, finding f);

/* Measurements on the probes. */
measure_fn measure_switch, measure_windows_switch, measure_dependency, measure_cache_threads,
    measure_cache_fibers, measure_wake, measure_time_slice, measure_spinning, measure_lock_wait,
    measure_priorities, measure_resident;

/* Measurements on the sweep. */
measure_fn measure_g90, measure_model_error, measure_thread_per_task, measure_pool_loss,
    measure_elastic_loss, measure_kernel_entries, measure_coarse_gap;

/* For those: a finding that the rule decides, and the same with its standing or reason changed. */
finding found(estimate measured);
finding qualified(finding f, standing standing, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Doubts a finding that rests on too few samples. */
finding resting_on(finding f, size_t samples);

/* Adds the sections that the plots are drawn from. */
void claims_add_plots(const evidence *e, json_t *summary);

#endif
