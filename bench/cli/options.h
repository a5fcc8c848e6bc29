/* Commands, and the options that they accept. */
#ifndef BENCH_CLI_OPTIONS_H
#define BENCH_CLI_OPTIONS_H

#include "measure/options.h"

/* Groups of options that a command can accept. */
enum {
    OPTION_SESSION = 1 << 0,  /* --out --quick --rounds --resume --overwrite --dry-run... */
    OPTION_CPUS = 1 << 1,     /* --cpus */
    OPTION_EXECUTOR = 1 << 2, /* --executor --workers */
    OPTION_SWEEP = 1 << 3,    /* --scenario --grain --input --add-cost --events, the shapes... */
    OPTION_REPORT = 1 << 4,   /* --no-plots --no-titles --verbose */
    OPTION_ONLY = 1 << 5,     /* --only */
    OPTION_COMPARE = 1 << 6,  /* --out --overwrite --fail-above */
    OPTION_JSON = 1 << 7,     /* --json */
    OPTION_GRAIN = 1 << 8,    /* --grain alone */
    OPTION_ADVISE = 1 << 9,   /* --out --overwrite --rounds, and a program after -- */
    OPTION_TRACE = 1 << 10,   /* --trace */
    OPTION_MEASURE = OPTION_SESSION | OPTION_CPUS | OPTION_REPORT | OPTION_JSON
};

typedef struct command {
    const char *name;
    const char *operands; /* for the help: "DIR DIR..." */
    const char *purpose;  /* NULL hides it from the help */
    int min_operands, max_operands;
    unsigned accepts;             /* OPTION_ bits */
    int (*run)(const options *o); /* returns the exit status */
} command;

/* Adds `words`, of which the first is the command, to `o`. Ends the program after --help, and with
 * status 2 on bad usage. What it allocates lasts as long as the program. */
void options_parse(options *o, const command *c, int count, char **words);
void options_print_help(const command *c);

#endif
