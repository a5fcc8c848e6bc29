/* What the user asked for, parsed and range-checked. A zeroed field means that it was not given. */
#ifndef BENCH_MEASURE_OPTIONS_H
#define BENCH_MEASURE_OPTIONS_H

#include "support/values.h"

typedef enum purpose { MEASURE_SWEEP, MEASURE_COSTS, MEASURE_CLAIMS } purpose;

typedef struct options {
    const char *command;
    purpose purpose; /* set by the command */
    char **operands;
    int operand_count;
    char **program; /* for advise, the words after --, up to NULL */

    const char *out;
    const char *topology; /* hwloc's XML, to plan for another machine */
    bool dry_run;
    bool quick, resume, overwrite, no_plots, no_titles, verbose, json;
    int rounds;
    int seed;
    double timeout_ns;     /* for one child */
    int_list cpus;         /* for cores_select */
    name_list environment; /* NAME=VALUE, for the runners */
    name_list only;        /* ids or their beginnings; the command checks them */

    name_list scenarios, executors, events; /* the command checks them; events keep their case */
    int_list workers;
    number_list grains_ns;
    const char *input;
    const struct dag *dag;  /* not an option: the graph of `input`, if it has been read already */
    struct json_t *subject; /* not an option: what advise adds to the plan's record */
    double unstated_ns;
    const char *trace;
    double add_cost_ns;
    double sample_ns;
    int busy;
    bool twice;

    /* Shapes: the first value of each list is the base, and each further one a variant. */
    number_list widths; /* a count, or if negative, that multiple of the default */
    int_list buffers;
    number_list imbalances;
    number_list working_sets;
    bool variants;

    bool has_fail_above;
    double fail_above; /* 0.1 for 10% */

    /* The options as typed, without paths, which often hold a user's or a host's name. */
    name_list public_words;
    bool shapes_plan; /* some option says what to measure, not just where and whether to resume */
} options;

#endif
