/* A result folder, read and checked. docs/results.md has the format. */
#ifndef BENCH_RESULTS_RESULTS_H
#define BENCH_RESULTS_RESULTS_H

#include <jansson.h>
#include <stdbool.h>

#define RESULTS_FORMAT 1
/* The kind of the lines that record a failure. */
#define RESULTS_FAILURE "failure"

typedef enum field_type {
    FIELD_TEXT,
    FIELD_NUMBER,
    FIELD_POSITIVE, /* a number above zero */
    FIELD_INDEX,    /* a whole number, from zero */
    FIELD_COUNT,    /* a whole number, from one */
    FIELD_ANY,
    FIELD_OBJECT,
    FIELD_ARRAY
} field_type;

typedef struct field_rule {
    const char *key;
    field_type type;
    bool optional; /* may be absent or null */
} field_rule;

/* Core-to-core latencies that are close enough to be pooled. */
typedef struct latency_state {
    double latency_ns; /* their median; NAN if none was measured */
    double low_ns, high_ns;
    size_t samples;
} latency_state;

typedef struct results {
    json_t *machine;
    json_t *samples;       /* an object: the array of each kind's samples, in the order taken */
    latency_state *states; /* at least one, the commonest first */
    int state_count;
    size_t intact_bytes; /* of samples.jsonl, without a torn last line */
    bool line_is_open;   /* those bytes do not end with a line end */
    size_t torn_line;    /* its number, or 0 */
} results;

/* Ends with status 2, naming file and line, if the folder is damaged or of a newer format. */
void results_load(results *r, const char *folder);
void results_free(results *r);

/* The same, returning the message, which the caller frees, or NULL. Free `r` in either case. */
char *results_read(results *r, const char *folder);

/* The array of the samples of one kind, or NULL, which Jansson treats as an empty array. */
const json_t *results_samples(const results *r, const char *kind);

/* The index of a sample's latency state, or SET_ASIDE if its conditions rule it out. A sample
 * with no latency, such as one on a single core, belongs to state 0. */
enum { SET_ASIDE = -1 };
int results_state(const results *r, const json_t *sample);

/* Why a sample is set aside: "latency_changed", "steal" or "throttled". NULL if it is not. */
const char *sample_disturbance(const json_t *sample);

/* Whether two latencies are close enough to be one state. */
bool latencies_alike(double a_ns, double b_ns);

/* Files the sample under its kind, and takes it over. */
void results_add(results *r, json_t *sample);

/* Sets r->states from r->samples. */
void results_find_states(results *r);

#endif
