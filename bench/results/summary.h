/* What the analysis finds in a folder: summary.json as types. docs/results.md, costs.md, claims.md
 * and workloads.md say what the members mean. NAN stands for what could not be determined. Texts
 * are lasting, and samples are those of the results, which must outlive the summary. */
#ifndef BENCH_RESULTS_SUMMARY_H
#define BENCH_RESULTS_SUMMARY_H

#include "results/results.h"
#include "support/stats.h"

typedef LIST(const sample *) sample_list;

/* ---- The sweep ---- */

/* Medians over the samples at one grain. */
typedef struct point {
    sample_list samples; /* in the order of their blocks */
    double grain_ns, g_ns;
    estimate efficiency, c_ns, speedup;
    double ceiling, suspended_share, cpu_ns, kernel_switches, threads;
    LIST(named_number) metrics;
} point;

typedef enum crossing_kind { CROSSES, AT_MOST, NOT_REACHED } crossing_kind;

/* The g from which a curve stays at or above a level of efficiency. */
typedef struct crossing {
    crossing_kind kind;
    estimate g_ns;  /* infinite where the level is not reached */
    size_t above;   /* the index of the first point from there on, or the number of points */
    size_t samples; /* the fewer of the two points around it have */
} crossing;

/* The usable samples of one executor on one graph in one latency state. */
typedef struct curve {
    graph_id graph;
    int state;
    const char *executor, *role;
    bool uses_fibers;
    LIST(point) points; /* by rising grain */
    double latency_ns, far_latency_ns, suspended_share, threads;
    estimate c_ns, slope, model_error, metg_ns;
    double fit_error, model_c_ns;
    crossing g50, g90;
} curve;

/* The leading state comes first, and curves of one graph and state are neighbours. */
typedef LIST(curve) curve_list;

/* How far a point's efficiency may lie from a model that is said to fit. */
#define FIT_TOLERANCE 0.05

/* One curve's c at a grain, or its g90, over another's, from the blocks that hold both. */
typedef struct ratio {
    const curve *of, *against;
    double grain_ns; /* NAN for g90 */
    double value_ns, against_ns, efficiency, against_efficiency;
    estimate ratio;
    bool best_peer, counts;
    size_t pairs;
} ratio;

typedef LIST(ratio) ratio_list;

/* A real program on each executor, and its control: the same work as independent tasks. */
typedef struct workload {
    const char *unit, *piece; /* a point's size counts units in a piece */
    LIST(const curve *) series, controls;
    const char *answer; /* NULL unless fibers ran it */
} workload;

/* ---- The probes ---- */

typedef struct cost {
    const char *id, *operation, *implementation, *role, *what;
    int state;
    bool leads; /* this is the state that the operation is reported in */
    bool best;
    size_t rounds;
    double cores, kernel_switches, latency_ns;
    double missed_share; /* of the frames; NAN for any other probe */
    estimate ns, cpu_ns, ratio, cpu_ratio;
} cost;

typedef LIST(cost) cost_list;

typedef struct trend_point {
    double x;
    estimate value;
    double delays, p50_ns, p90_ns, p99_ns; /* of a probe that keeps its delays */
} trend_point;

/* A figure over a working set, an idle time, the threads to a core or the size of a section. */
typedef struct trend {
    const char *executor;
    LIST(trend_point) points;
    /* Of Amdahl's law only. */
    double cores, parallel_fraction;
    bool measured_cores;
    estimate c_ns;
} trend;

typedef LIST(trend) trend_list;

/* ---- The claims ---- */

typedef enum judgement {
    CONSISTENT,
    CONTRADICTED,
    MIXED, /* of a claim, never of one check */
    INCONCLUSIVE,
    NOT_TESTABLE,
    JUDGEMENTS
} judgement;

extern const char *const judgement_names[JUDGEMENTS];

/* A check holds if its whole interval lies from `low` to `high`. */
typedef struct rule {
    const char *text;
    double low, high;
} rule;

typedef struct check {
    const char *id, *claim_id, *claim, *measurement, *claimed, *unit;
    const char *subject;                       /* in words */
    const char *executor, *scenario, *variant; /* the last two are "" for a probe */
    double claimed_value;
    rule rule;
    /* Where only a bound is known, the value is NAN and the other end is 0 or infinite. */
    estimate measured;
    const char *measured_text;
    size_t samples;
    int state;
    long cores; /* on which its graph was judged; 0 for a probe */
    judgement verdict;
    const char *direction, *reason; /* may be "" */
    bool counts;                    /* towards its claim's verdict; else it is shown beside it */
} check;

typedef LIST(check) check_list;

typedef struct verdict {
    const char *id, *text;
    judgement verdict;
    const char *holds, *fails, *open; /* where, in words, or "" */
    const char *reason;               /* why it is inconclusive or not testable, or "" */
    size_t first_check, check_count;
    long cores;              /* the most of any of its checks */
    const char *other_cores; /* which were judged on fewer, in words, or "" */
} verdict;

typedef LIST(verdict) verdict_list;

/* ---- The whole ---- */

/* A graph that the answer speaks of. A curve that was not measured is NULL. */
typedef struct headline_graph {
    const graph_id *graph;
    const curve *fibers, *pool_spin, *threads;
    estimate gap, not_sleeping, switching; /* ratios of g90 */
} headline_graph;

/* What the article claims of fibers or threads, and the c of a wait that always suspends. */
typedef struct headline_side {
    const char *executor;
    double claimed_c_ns, claimed_g90_ns;
    estimate ring_c_ns;
} headline_side;

typedef struct headline {
    long cores;
    headline_side fibers, threads;
    LIST(headline_graph) graphs;
} headline;

typedef struct warning {
    const char *id, *text, *remedy;
} warning;

typedef LIST(warning) warning_list;

/* An attempt that was disturbed and taken again counts as a sample that was set aside. */
typedef struct sample_counts {
    size_t total, used, set_aside[DISTURBANCES];
} sample_counts;

typedef struct summary {
    const results *results;
    sample_counts samples;
    warning_list warnings;
    curve_list curves;
    ratio_list ratios;
    LIST(workload) workloads;
    cost_list costs;
    trend_list indirect_cost, wake_latency, spinning, amdahl;
    check_list checks;
    verdict_list verdicts;
    headline headline;
    text_list answer;
    size_t main_sentences; /* the first of those, which are about the headline */
} summary;

/* ---- Two or more runs ---- */

/* A figure of a later run over the base's: the c of a curve, or the time of a probe. */
typedef struct change {
    size_t run;
    const curve *curve; /* the base's; NULL for a probe */
    const char *id;     /* the probe's */
    double grain_ns;    /* NAN for a fitted c and for a probe */
    double base_ns, value_ns;
    estimate ratio;
    bool across_states, judged, regression;
} change;

/* A curve or a probe that could not be compared, or not in full. */
typedef struct unmatched {
    size_t run;
    const curve *curve; /* NULL for a probe */
    const char *id, *reason;
    bool missing; /* the base has it, and the later run does not */
} unmatched;

typedef struct compared_run {
    const char *label;
    const results *results;
    curve_list curves;
} compared_run;

typedef struct comparison {
    LIST(compared_run) runs; /* the first is the base */
    json_t *differences;     /* from machine_differences */
    LIST(change) changes;
    LIST(unmatched) skipped;
    text_list answer;
} comparison;

/* The documents, with `screen` as the lines that the terminal shows. The caller releases them. */
json_t *summary_to_json(const summary *s, const text_list *screen);
json_t *comparison_to_json(const comparison *c, const text_list *screen);

/* Writes the document's tables into the folder as CSV files, each latency state apart. */
void write_tables(const char *folder, const json_t *document);

#endif
