/* One sample: what is asked of the process that takes it, and what comes back.
 * On the wire each is one line of JSON; docs/extending.md has the format. */
#ifndef BENCH_SAMPLE_H
#define BENCH_SAMPLE_H

#include <jansson.h>

#include "scenario.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SAMPLE_PROTOCOL 1
#define SAMPLE_MAX_CPUS 4096
#define SAMPLE_MAX_WORKERS 4096
#define SAMPLE_SPIN_FOREVER (-1)

/* Zeroed fields mean the default. Strings and arrays are borrowed. */
struct sample_request {
    const char *scenario;
    const char *executor; /* "serial" asks any runner for its plain loop, on cpus[0] */
    size_t workers;
    const int *cpus; /* graph.cores of them; NULL: no pinning or confinement */
    struct graph_params graph;
    uint64_t warmup_length; /* of an untimed graph that runs first; 0: none */
    int64_t spin_ns;        /* how long threads-spin spins before it sleeps */
    const char *events;     /* PAPI events with commas between; NULL: count none */
    size_t record;          /* keep this many spans of work, for a timeline */
    FILE *trace;            /* gets libweft's trace, if the executor is built on it; not sent */
};

/* Sensible values of `events`: cycles, instructions, cache and branch misses. */
#define SAMPLE_DEFAULT_EVENTS "PAPI_TOT_CYC,PAPI_TOT_INS,perf::CACHE-MISSES,PAPI_BR_MSP"

/* All of it covers the timed run alone. A count that is not known is -1. */
struct sample_reply {
    int64_t wall_ns;
    int64_t cpu_ns;
    int64_t voluntary_switches, involuntary_switches;
    int64_t waits;       /* waits and joins called */
    int64_t suspensions; /* those that gave up their thread or core */
    int64_t futex_calls; /* for libweft an estimate: a wait and a wake per sleep */
    int64_t threads;     /* alive at the end */
    bool pinned;         /* as read back: a CPU each, rather than confined to the set */
    uint64_t digest;
    uint64_t segments;
    /* Each of these is NULL unless it was asked for or the scenario has it. */
    json_t *metrics;  /* {name: number} */
    json_t *counters; /* {"domain": "user" or "user+kernel" or null, "events": {name:
                       * {"count": total} or {"count": null, "reason": .., "remedy": ..}}} */
    json_t *spans;    /* [[start_ns, end_ns, cpu, task, step], ..], from the run's start */
};

/* The line to write to a runner's standard input, newline included. Free it.
 * NULL, with `failure` filled in, if the request cannot be put into JSON. */
char *sample_request_format(const struct sample_request *request, struct failure *failure);

/* Likewise for one sample of a probe, on `cores` of `cpus`. */
struct operation;
char *probe_request_format(const struct operation *operation, const char *implementation,
                           const int *cpus, int cores, double duration_ns);

/* What a runner wrote in answer to any request. NULL if that is an error, or is no JSON object. */
json_t *reply_parse(const char *text, struct failure *failure);

/* False unless it is a valid reply to a request for a graph. */
bool sample_reply_read(json_t *json, struct sample_reply *reply, struct failure *failure);
void sample_reply_free(struct sample_reply *reply);

/* False, with the difference in `failure`, unless the reply has the digest and the
 * segments of `expected`, which comes from scenario_expect on the same graph. */
bool sample_verify(const struct sample_reply *reply, const struct outcome *expected,
                   struct failure *failure);

/* Takes a sample in this process, with a built-in executor. It does not verify. */
bool sample_take(const struct sample_request *request, struct sample_reply *reply,
                 struct failure *failure);

#ifdef __cplusplus
}
#endif

#endif
