/* The cost claims of the "Why fibers" article, and how each is judged.
 *
 * A claim is a row of claims.c. It has one or more parts, each with a measurement and a rule. A
 * part gives a check for each of its subjects, and the checks give the claim its verdict. */
#ifndef BENCH_ANALYSIS_CLAIMS_H
#define BENCH_ANALYSIS_CLAIMS_H

#include "analysis/series.h"
#include "analysis/wishes.h"

/* All that a claim is judged on. Of the curves' figures, only g90 is read. */
typedef struct evidence {
    const results *results;
    const curve_list *curves;
    const probe_index *probes;
    wishes *wishes; /* NULL, or gets what the checks that are not settled rest on */
} evidence;

void judge_claims(const evidence *e, check_list *checks, verdict_list *verdicts);

/* The figure that the article gives for an executor under a claim's id, or NAN. */
double claimed_value(const char *id, const char *executor);

/* ---- For the table and the measurements ---- */

/* What one check is about: an executor or a probe's implementation, and perhaps a graph. */
typedef struct subject {
    const char *name;
    const char *scenario, *variant; /* "" for a probe */
    long cores;                     /* the most that the run swept */
} subject;

typedef enum standing {
    JUDGED,     /* the rule decides */
    DOUBTFUL,   /* it cannot bear a verdict yet, whatever its interval */
    UNPROVEN,   /* the probe did not do what its name says */
    UNMEASURED, /* not testable, for lack of samples */
    UNTESTABLE  /* not testable here at all */
} standing;

typedef struct finding {
    /* Where only a bound is known, the value is NAN and the other end is 0 or infinite. */
    estimate measured;
    size_t samples; /* the fewest on which it rests */
    int state;      /* their latency state */
    long cores;     /* if fewer than the subject's; otherwise 0 */
    standing standing;
    const char *cause;  /* why it is not JUDGED */
    const char *detail; /* what a reader should know beside the verdict, or NULL */
    /* The interval allows for few samples already, and the measurement wishes only for samples
     * that it needs. */
    bool has_own_margins;
} finding;

/* It also wishes for what it reads. The wishes are dropped if the check is settled. */
typedef finding measure_fn(const evidence *e, subject s);

typedef enum unit { NANOSECONDS, RATIO, EFFICIENCY, PER_SEGMENT, SHARE } unit;

typedef struct claim_part {
    const char *measurement;
    measure_fn *measure;
    unit unit;
    const char *claimed;
    double claimed_value; /* 0 if the article gives no figure */
    rule rule;
    /* Each ends with NULL. No scenarios: one check for each subject. With them, one for each
     * subject on each, with equal and with uneven tasks. No subjects: each executor that ran. */
    const char *const *subjects;
    const char *const *scenarios;
} claim_part;

typedef struct claim {
    const char *id, *text;
    bool needs_two_cpus;
    claim_part parts[5]; /* up to one with no measurement */
} claim;

extern const claim claim_table[];
extern const size_t claim_count;

/* Measurements on the probes. */
measure_fn measure_switch, measure_windows_switch, measure_dependency, measure_cache_threads,
    measure_cache_fibers, measure_wake, measure_time_slice, measure_spinning, measure_lock_wait,
    measure_priorities, measure_resident;

/* Measurements on the sweep. */
measure_fn measure_g90, measure_model_error, measure_thread_per_task, measure_pool_loss,
    measure_elastic_loss, measure_kernel_entries, measure_coarse_gap;

/* For those: a finding that the rule decides, and the same with a worse standing. */
finding found(estimate measured, size_t samples);
finding demoted(finding f, standing standing, const char *cause);

/* The most cores on which a graph was swept with a core for each worker. */
long most_cores(const results *r, const curve_list *curves);
/* The subject's curve in a latency state, or NULL. */
const curve *subject_curve(const curve_list *curves, subject s, int state);
finding not_swept(subject s);

#endif
