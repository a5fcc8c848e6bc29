/* The command line, parsed and range-checked. A zeroed field means that it was not given. */
#ifndef BENCH_CLI_OPTIONS_H
#define BENCH_CLI_OPTIONS_H

#include "support/values.h"

/* Groups of options that a command can accept. */
enum {
    OPTION_SESSION = 1 << 0,  /* --out --quick --rounds --resume --overwrite --seed --timeout */
    OPTION_CPUS = 1 << 1,     /* --cpus */
    OPTION_EXECUTOR = 1 << 2, /* --executor --workers */
    OPTION_SWEEP = 1 << 3,    /* --scenario --grain --input --add-cost --events, the shapes... */
    OPTION_REPORT = 1 << 4,   /* --no-plots --no-titles --verbose */
    OPTION_ONLY = 1 << 5,     /* --only */
    OPTION_COMPARE = 1 << 6,  /* --out --overwrite --fail-above */
    OPTION_JSON = 1 << 7,     /* --json */
    OPTION_GRAIN = 1 << 8,    /* --grain alone */
    OPTION_MEASURE = OPTION_SESSION | OPTION_CPUS | OPTION_REPORT
};

typedef struct options {
    const char *command;
    char **operands;
    int operand_count;

    const char *out;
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
    double add_cost_ns;
    double sample_ns;
    int busy;
    bool twice;
    bool everything; /* not an option: the defaults are all executors and all scenarios */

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

struct command;

/* Adds `words`, of which the first is the command, to `o`. Ends the program after --help, and with
 * status 2 on bad usage. What it allocates lasts as long as the program. */
void options_parse(options *o, const struct command *c, int count, char **words);
void options_print_help(const struct command *c);

#endif
