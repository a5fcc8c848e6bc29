/* One executor on one cell: its length, from a pilot run, and its samples. */
#ifndef BENCH_MEASURE_TRIAL_H
#define BENCH_MEASURE_TRIAL_H

#include "measure/plan.h"
#include "measure/session.h"
#include "runner/sample.h"

typedef struct trial {
    const cell *cell;
    const entrant *entrant;
    uint64_t length;   /* 0 until it is chosen */
    double segment_ns; /* P T / N when it was last run; 0 before */
    struct outcome expected;
    uint64_t expected_length; /* the length that `expected` is for */
    bool given_up;
} trial;

/* All of these end the program on a wrong result. If the child fails they report that, give the
 * trial up, and return false, NAN or NULL. */

/* Chooses the length at which a sample lasts `sample_ns`. `overhead_ns` is a guess at c. */
bool trial_pilot(session *s, trial *t, double sample_ns, double overhead_ns);

typedef struct serial_time {
    double segment_ns; /* NAN until it is measured */
    double iterations; /* of the kernel, in the mean segment of that run */
    double iteration_ns;
} serial_time;

/* A serial run of about `sample_ns`, with the trial's own kernel. */
serial_time trial_serial(session *s, trial *t, double sample_ns);

/* W for the graph that the trial ran last. Uneven sizes are drawn at random, so its mean segment
 * is not quite that of the shorter serial run. */
double trial_serial_ns(const trial *t, serial_time serial);

/* A sample, complete but for its round, block and serial time. `events` may be NULL. */
json_t *trial_sample(session *s, trial *t, const char *events);

/* "fibers on tree, 2 workers, g = 1 µs". The caller frees it. */
char *trial_name(const trial *t);

bool runner_take(const struct sample_request *request, const struct catalog_entry *entry,
                 double limit_s, int busy, struct sample_reply *reply, struct failure *failure);

#endif
