/* A scenario is a graph of work: either data (dag/dag.h), or code in waiting style and as
 * dependencies. It knows no executor. docs/extending.md shows how to add one. */
#ifndef SCENARIOS_SCENARIO_H
#define SCENARIOS_SCENARIO_H

#include "tasks.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SHAPE_MAX_WIDTH 65536
#define SHAPE_MAX_BUFFER 4096
#define SHAPE_MAX_IMBALANCE 100.0
#define SHAPE_MAX_WORKING_SET ((size_t)1 << 30)
#define GRAPH_MAX_CORES 4096
#define GRAPH_MAX_LENGTH ((uint64_t)1 << 34)
#define GRAPH_MAX_BYTES ((size_t)4 << 30)

/* In a request, 0 means the scenario's default. In a scenario's defaults, 0 means
 * that it has no such option. */
struct shape {
    size_t width;       /* per core: tasks of a step, stages, tasks in flight or leaves */
    size_t buffer;      /* items between neighbouring stages */
    double imbalance;   /* k: sizes run from g/k to k g, with mean g; 1 is even */
    size_t working_set; /* bytes that each task reads and writes in every segment */
};

struct dag;
struct recording;

struct graph_params {
    struct shape shape;
    size_t cores;        /* P */
    uint64_t length;     /* steps, items, iterations or repeats; 0: a workload's whole input */
    double grain_ns;     /* as asked; a workload derives its block size from it */
    uint64_t iterations; /* of the kernel in a mean synthetic segment */
    uint64_t added_iterations; /* of the kernel, on top, in every segment: --add-cost */
    uint64_t seed;
    const char *input;           /* a workload's file; NULL: it generates its input */
    const char *output;          /* where a workload writes; NULL: it only digests */
    const struct dag *dag;       /* for a scenario that is `from_file` */
    bool predict;                /* only the digest is wanted, so the kernel is skipped */
    struct recording *recording; /* NULL, unless a timeline is wanted */
};

struct failure {
    bool bad_input; /* the user's request or file is at fault, not the run */
    char text[512];
};

/* Both fill in `failure` and return false. */
bool fail_run(struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool fail_input(struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define OUTCOME_MAX_METRICS 8

struct metric {
    char name[32]; /* such as "frame_latency_p50_ns" */
    double value;
};

struct outcome {
    uint64_t digest;
    uint64_t segments; /* N */
    /* These three are needed only under `predict`. */
    double ceiling;         /* the efficiency that the graph's shape allows at no overhead */
    double greedy;          /* that of a greedy schedule with no overhead; 0 means `ceiling` */
    double mean_iterations; /* of these very segments, without the added; 0 for a workload */
    size_t metric_count;
    struct metric metrics[OUTCOME_MAX_METRICS];
};

typedef bool dag_wire_fn(const struct graph_params *params, struct dag *dag,
                         struct failure *failure);

/* A graph is created, run once in one of the three forms, finished and destroyed.
 * Only the run is timed. */
struct scenario {
    const char *name;
    const char *about;
    struct shape defaults;
    bool recursive;      /* uses waiting_ops.fork */
    bool workload;       /* a real program: its input sets its length, and it can be applied */
    bool on_request;     /* left out of the default run */
    bool is_data;        /* its graph is a struct dag_run, which any runtime's interpreter runs */
    bool from_file;      /* that data is params->dag, which comes from --input */
    dag_wire_fn *wire;   /* or else this makes it */
    const char *control; /* of a workload: the same job cut so that it needs no fibers, or NULL */
    double min_grain_ns, max_grain_ns; /* the grains that it can be cut to; 0: any */

    /* Synthetic graphs only: segments per unit of length, and the least length
     * that keeps fill and drain small. */
    uint64_t (*segments_per_length)(const struct graph_params *params);
    uint64_t (*min_length)(const struct graph_params *params);

    /* NULL on failure. `params` has its shape filled in and outlives the graph. */
    void *(*create)(const struct graph_params *params, struct failure *failure);
    void (*run_serial)(void *graph);
    void (*run_waiting)(void *graph, const struct waiting_ops *ops);
    /* The first job of the dependency form. May be NULL. */
    void (*start_flow)(void *graph, const struct flow_ops *ops);
    /* `outcome` arrives zeroed. */
    bool (*finish)(void *graph, struct outcome *outcome, struct failure *failure);
    void (*destroy)(void *graph);
};

/* The scenarios of this build; the last entry is NULL. */
extern const struct scenario *const scenarios[];

/* NULL if there is none of that name. */
const struct scenario *scenario_find(const char *name);

/* `asked` with the defaults filled in, and 0 for options that the scenario lacks. */
struct shape scenario_shape(const struct scenario *scenario, struct shape asked);

/* What `create` is given: `asked` with its shape filled in, and no length for a
 * workload. False if a size is out of range. */
bool scenario_params(const struct scenario *scenario, const struct graph_params *asked,
                     struct graph_params *params, struct failure *failure);

/* The outcome that every executor must reproduce. It takes a few nanoseconds a
 * segment for a synthetic graph, and one serial run for a workload. */
bool scenario_expect(const struct scenario *scenario, const struct graph_params *params,
                     struct outcome *outcome, struct failure *failure);

/* Zeroed, cache-line aligned and already paged in; release it with free.
 * NULL, with `failure` filled in, past GRAPH_MAX_BYTES or without memory. */
void *graph_alloc(size_t count, size_t size, struct failure *failure);

#ifdef __cplusplus
}
#endif

#endif
