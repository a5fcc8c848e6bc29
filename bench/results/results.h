/* A result folder, read and checked. docs/results.md has the format. */
#ifndef BENCH_RESULTS_RESULTS_H
#define BENCH_RESULTS_RESULTS_H

#include "results/machine.h"
#include "results/sample.h"

#define RESULTS_FORMAT 1

/* Core-to-core latencies that are close enough to be pooled. */
typedef struct latency_state {
    double latency_ns; /* their median; NAN if none was measured */
    double low_ns, high_ns;
    size_t samples;
} latency_state;

typedef struct results {
    json_t *machine;
    machine_facts facts;
    sample *samples; /* in the order taken */
    size_t count;
    latency_state *states; /* at least one; the first is the commonest, and leads */
    int state_count;

    size_t intact_bytes;                   /* of samples.jsonl, without a torn last line */
    bool line_is_open;                     /* those bytes do not end with a line end */
    size_t torn_line;                      /* its number, or 0 */
    size_t repeated_lines, first_repeated; /* copies of an earlier line, which are left out */
} results;

/* Results with this record, to which it keeps a reference, and no samples. */
void results_start(results *r, json_t *machine);

/* Ends with status 2, naming file and line, if the folder is damaged or of a newer format. */
void results_load(results *r, const char *folder);
/* The same, returning the message, which the caller frees, or NULL. Free `r` in either case. */
char *results_read(results *r, const char *folder);
void results_free(results *r);

/* Takes the sample over. Pointers to earlier samples do not survive it. */
void results_add(results *r, sample s);

/* Sets r->states from r->samples. */
void results_find_states(results *r);

/* The index of a sample's latency state, or SET_ASIDE if its conditions rule it out. A sample
 * with no latency, such as one on a single core, belongs to state 0. */
enum { SET_ASIDE = -1 };
int results_state(const results *r, const sample *s);

/* Why a sample is set aside, if it is. */
disturbance sample_disturbance(const sample *s);

/* Whether two latencies are close enough to be one state. */
bool latencies_alike(double a_ns, double b_ns);

#endif
