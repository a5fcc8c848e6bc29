/* What the analysis reads from machine.json. The rest of the record is only passed on. */
#ifndef BENCH_RESULTS_MACHINE_H
#define BENCH_RESULTS_MACHINE_H

#include "support/list.h"

#include <jansson.h>
#include <stdbool.h>

/* Something that the plan left out, and why. */
typedef struct omission {
    const char *scenario, *reason;
    const char *executor; /* of a pairing that makes no sense */
    const char *variant;  /* of a sweep that was cut short */
    double workers;
} omission;

typedef LIST(omission) omission_list;

/* A number that the record lacks is NAN, and such a text is "". The texts are the record's. */
typedef struct machine_facts {
    const char *model, *kernel, *governor;
    bool boost, unequal_cores;
    size_t cpus; /* that the run could use */
    double hardware_threads, cpu_quota, busy_share;
    const char *optimization, *sanitizers;
    const char *cpus_left_out;
    text_list environment; /* what the user set for the runners, as NAME=VALUE */

    bool claims_asked;
    double planned_rounds, planned_samples;   /* of the sweep */
    text_list scenarios, variants, executors; /* in the plan's order */
    omission_list not_run, sweep_limits;
} machine_facts;

machine_facts machine_facts_of(const json_t *record);
void machine_facts_free(machine_facts *facts);

/* Where an array of records differ under these members (up to NULL): an array of
 * {"what": "build.commit", "values": [a text for each record]}. */
json_t *machine_differences(const json_t *records, const char *const *members);

#endif
