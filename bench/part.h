/* What weft-bench is made of: commands, and the parts that measure, analyse and print.
 *
 *   options -> plan -> measure -> samples.jsonl -> analyse -> summary.json -> print, draw
 *
 * Both are rows of the tables in parts.c. */
#ifndef BENCH_PART_H
#define BENCH_PART_H

#include "cli/options.h"
#include "results/results.h"
#include "support/cores.h"

#include <jansson.h>
#include <stdio.h>

typedef struct session session; /* measure/session.h */

/* Every hook is optional. */
typedef struct part {
    /* Its key in machine.json's plan, and the `kind` of its samples. */
    const char *name;
    /* What each such sample must hold, up to a rule with no key. A folder that breaks a rule is
     * refused with file and line, so `analyse` can rely on them. */
    const field_rule *fields;

    /* Before the folder is touched: refuses bad options (status 2) and returns an object that says
     * what will be measured. --resume goes on only if it is equal to the stored one. Its member
     * "seconds", a rough duration, is the part's share of the progress bar. */
    json_t *(*plan)(const options *o, const cores *c);
    /* Takes the samples that the session does not have yet. */
    void (*measure)(session *s);

    /* Adds its sections to `summary`, where it may read those of the parts before it. Called for
     * every folder, also one without its samples. Uses nothing but `r`: not this machine. */
    void (*analyse)(const results *r, json_t *summary);
    /* Prints its sections, if there are any, after an empty line. */
    void (*print)(const json_t *summary, FILE *out);
} part;

typedef struct command {
    const char *name;
    const char *operands; /* for the help: "DIR DIR..." */
    const char *purpose;  /* NULL hides it from the help */
    int min_operands, max_operands;
    unsigned accepts;             /* OPTION_ bits */
    int (*run)(const options *o); /* returns the exit status */
} command;

/* Each ends with NULL. Parts are analysed and printed in this order. */
extern const part *const all_parts[];
extern const command *const all_commands[];

/* NULL if there is none. */
const part *part_named(const char *name);

/* The granularity sweep, for commands that include it. */
extern const part sweep_part;

#endif
