/* One line of samples.jsonl. docs/results.md says what each member means. */
#ifndef BENCH_RESULTS_SAMPLE_H
#define BENCH_RESULTS_SAMPLE_H

#include "support/lasting.h"
#include "support/list.h"

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum sample_kind {
    SAMPLE_SWEEP,
    SAMPLE_PROBE,
    SAMPLE_COUNTERS,
    SAMPLE_TIMELINE,
    SAMPLE_FAILURE,
    SAMPLE_UNKNOWN /* written by a later release */
} sample_kind;

/* What executors are compared on. */
typedef struct graph_id {
    const char *scenario;
    const char *shape;   /* from shape_text */
    const char *variant; /* how the shape differs from the default, in words; "" if it does not */
    long workers, cores; /* a probe has cores too */
    double added_cost_ns;
} graph_id;

/* What the machine did around a sample: the only grounds on which one is ever set aside. */
typedef struct sample_conditions {
    double latency_ns, latency_before_ns, latency_after_ns, far_latency_ns;
    double elapsed_ns, other_load_ns, steal_ns, throttled_ns;
} sample_conditions;

typedef enum disturbance {
    UNDISTURBED,
    LATENCY_CHANGED,
    STEAL,
    THROTTLED,
    DISTURBANCES
} disturbance;

extern const char *const disturbance_names[DISTURBANCES];

typedef struct named_number {
    const char *name;
    double value;
} named_number;

/* A number that is not known is NAN, and such a text is "". */
typedef struct sample {
    sample_kind kind;
    const char *key; /* names it in the plan, for --resume */
    long round;
    double clock_s; /* how long the run had been measuring */
    graph_id graph;
    sample_conditions conditions;
    int retakes[DISTURBANCES]; /* earlier attempts that were set aside, by cause */
    /* Over the timed run; of a probe, for one operation. */
    double cpu_ns, kernel_switches, suspensions;

    /* A graph on an executor. */
    const char *executor, *role;
    bool uses_fibers, pinned;
    long block;
    double grain_ns, length, segments, wall_ns, serial_ns, ceiling, greedy;
    double involuntary_switches, futex_calls, waits, threads;
    named_number *metrics;
    size_t metric_count;

    /* A probe. */
    const char *id, *operation, *implementation;
    double value, parameter, count, chain_ns, reserved_bytes, missed_share, without_assembly;
    double *delays_ns;
    size_t delay_count;

    /* A failure. */
    const char *what, *problem;

    /* NULL, or an object of further members that are stored as they are: PAPI's `counters`, the
     * timeline's recording. */
    json_t *attached;
} sample;

/* A sample of which nothing is known yet. */
sample sample_blank(sample_kind kind);

/* Frees its metrics, delays and attachment. Its texts are never its own. */
void sample_free(sample *s);

/* A shape's members as one lasting text, which is equal for equal shapes. */
const char *shape_text(const json_t *shape);

bool same_graph_id(const graph_id *a, const graph_id *b);

/* One PAPI event of a sample of counters: its count, or else why there is none. */
typedef struct event_count {
    const char *name, *reason, *remedy;
    double per_segment;
} event_count;

typedef struct counted_events {
    const char *domain;
    LIST(event_count) events; /* the caller frees them */
} counted_events;

counted_events sample_events(const sample *s);

/* As the line names it, also if it is unknown. */
const char *sample_kind_name(const sample *s);

/* The line. The caller releases it. */
json_t *sample_to_json(const sample *s);

/* Reads and checks a line. Returns what is wrong with it, which the caller frees, or NULL. Free
 * `s` in either case. */
char *sample_from_json(sample *s, const json_t *line);

/* The same for part of a line, such as a child's answer: it sets the members that are there. */
char *sample_update(sample *s, const json_t *given);

#endif
