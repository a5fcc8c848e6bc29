#include "cli/options.h"

#include "runner/sample.h"
#include "support/table.h"
#include "support/values.h"

#include <getopt.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The type of the field that an option fills. */
typedef enum storage {
    FLAG,
    PATH,
    INT,
    NUMBER,
    INTS,
    NUMBERS,
    NAMES,
    EXACT_NAMES,
    SETTINGS
} storage;

typedef struct option_row {
    const char *name;
    const char *value; /* for the help; NULL for a flag */
    unsigned groups;
    storage storage;
    size_t offset;
    value_rule rule;
    const char *help;
} option_row;

#define AT(field) offsetof(options, field)
#define NO_RULE                                                                                    \
    {                                                                                              \
        VALUE_WHOLE, 0, 0                                                                          \
    }

/* clang-format off */
static const option_row rows[] = {
    {"out", "DIR", OPTION_SESSION | OPTION_COMPARE | OPTION_ADVISE, PATH, AT(out), NO_RULE,
     "the folder for the results"},
    {"overwrite", NULL, OPTION_SESSION | OPTION_COMPARE | OPTION_ADVISE, FLAG, AT(overwrite),
     NO_RULE, "replace results that are there"},
    {"resume", NULL, OPTION_SESSION, FLAG, AT(resume), NO_RULE,
     "finish a run that was interrupted"},
    {"quick", NULL, OPTION_SESSION, FLAG, AT(quick), NO_RULE,
     "fewer and shorter samples"},
    {"rounds", "N", OPTION_SESSION | OPTION_ADVISE, INT, AT(rounds), {VALUE_WHOLE, 1, 10000},
     "how often each measurement is repeated"},
    {"only", "A,B", OPTION_ONLY, NAMES, AT(only), NO_RULE,
     "only the ids that begin like this"},
    {"scenario", "A,B", OPTION_SWEEP, NAMES, AT(scenarios), NO_RULE,
     "the graphs to run; see 'weft-bench list'"},
    {"executor", "A,B", OPTION_EXECUTOR, NAMES, AT(executors), NO_RULE,
     "what runs them; see 'weft-bench list'"},
    {"workers", "1,2", OPTION_EXECUTOR, INTS, AT(workers), {VALUE_WHOLE, 1, SAMPLE_MAX_WORKERS},
     "worker counts; those beyond the cores share them"},
    {"cpus", "0-3,8", OPTION_CPUS, INTS, AT(cpus), {VALUE_WHOLE, 0, 65535},
     "the CPUs to use, in this order (default: one of each physical core)"},
    {"grain", "250ns,1us", OPTION_SWEEP | OPTION_GRAIN, NUMBERS, AT(grains_ns),
     {VALUE_DURATION, 1, 1e9}, "task sizes, or a range such as 50ns..1ms"},
    {"grain", "10us", OPTION_ADVISE, NUMBER, AT(unstated_ns), {VALUE_DURATION, 1, 86400e9},
     "the duration of tasks that state none"},
    {"width", "1x,4x", OPTION_SWEEP, NUMBERS, AT(widths), {VALUE_WIDTH, 0.001, SHAPE_MAX_WIDTH},
     "tasks, stages or leaves per core, or multiples of the default"},
    {"buffer", "2,64", OPTION_SWEEP, INTS, AT(buffers), {VALUE_WHOLE, 1, SHAPE_MAX_BUFFER},
     "items between pipeline stages"},
    {"imbalance", "1,4", OPTION_SWEEP, NUMBERS, AT(imbalances),
     {VALUE_FACTOR, 1, SHAPE_MAX_IMBALANCE}, "k: task sizes run from g/k to k g"},
    {"working-set", "0,16KiB", OPTION_SWEEP, NUMBERS, AT(working_sets),
     {VALUE_SIZE, 0, SHAPE_MAX_WORKING_SET}, "memory that each task reads and writes"},
    {"variants", NULL, OPTION_SWEEP, FLAG, AT(variants), NO_RULE,
     "also widths 0.5x and 4x, buffers 1 and 64, imbalance 4 and 16 KiB"},
    {"input", "FILE", OPTION_SWEEP, PATH, AT(input), NO_RULE,
     "the input of a real workload (default: generated)"},
    {"busy", "N", OPTION_SWEEP, INT, AT(busy), {VALUE_WHOLE, 0, 1024},
     "run N busy processes on the same cores"},
    {"add-cost", "2us", OPTION_SWEEP, NUMBER, AT(add_cost_ns), {VALUE_DURATION, 0, 1e7},
     "a check: add uncounted work to each segment"},
    {"twice", NULL, OPTION_SWEEP, FLAG, AT(twice), NO_RULE,
     "a check: measure the first executor again, as NAME-again"},
    {"events", "A,B", OPTION_SWEEP, EXACT_NAMES, AT(events), NO_RULE,
     "PAPI events to count besides cycles, instructions and misses"},
    {"sample-time", "20ms", OPTION_SWEEP, NUMBER, AT(sample_ns), {VALUE_DURATION, 1e5, 60e9},
     "how long a sample should last"},
    {"timeout", "10s", OPTION_SESSION, NUMBER, AT(timeout_ns), {VALUE_DURATION, 1e8, 86400e9},
     "stop a sample as hung after this long"},
    {"seed", "N", OPTION_SESSION, INT, AT(seed), {VALUE_WHOLE, 0, INT_MAX},
     "for the order of samples and for uneven task sizes"},
    {"dry-run", NULL, OPTION_SESSION, FLAG, AT(dry_run), NO_RULE,
     "print the plan and measure nothing"},
    {"topology", "FILE", OPTION_SESSION, PATH, AT(topology), NO_RULE,
     "with --dry-run: plan for the machine in this hwloc XML file"},
    {"env", "NAME=VALUE", OPTION_SESSION, SETTINGS, AT(environment), NO_RULE,
     "a variable for the runners, which inherit none that tunes a runtime"},
    {"trace", "FILE", OPTION_TRACE, PATH, AT(trace), NO_RULE,
     "also write libweft's trace of the run, for a viewer or for 'weft-bench advise'"},
    {"fail-above", "10%", OPTION_COMPARE, NUMBER, AT(fail_above), {VALUE_PERCENT, 0, 1000},
     "exit with 1 if a later run is significantly worse by more than this"},
    {"no-plots", NULL, OPTION_REPORT, FLAG, AT(no_plots), NO_RULE,
     "do not draw"},
    {"no-titles", NULL, OPTION_REPORT, FLAG, AT(no_titles), NO_RULE,
     "draw the plots without titles, as for a paper"},
    {"verbose", NULL, OPTION_REPORT, FLAG, AT(verbose), NO_RULE,
     "print every table, and not only the answer"},
    {"json", NULL, OPTION_JSON, FLAG, AT(json), NO_RULE,
     "print JSON"},
};
/* clang-format on */

enum { FIRST_ROW = 256, OPERAND = 1 }; /* what getopt_long returns */

void options_print_help(const command *c)
{
    printf("Usage: weft-bench %s [OPTION...]%s%s\n\n%s\n\n", c->name, c->operands ? " " : "",
           c->operands ? c->operands : "", c->purpose ? c->purpose : "");
    table lines = {0};
    for (const option_row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->groups & c->accepts)
            table_row(&lines, "--%s %s\t%s", row->name, row->value ? row->value : "", row->help);
    table_row(&lines, "--help\tshow this");
    table_print(&lines, stdout);
}

static char *store(const option_row *row, const char *text, void *field)
{
    double number = 0;
    char *problem = NULL;
    switch (row->storage) {
    case FLAG:
        *(bool *)field = true;
        return NULL;
    case PATH:
        *(const char **)field = text;
        return *text ? NULL : format_text("the path is empty");
    case INT:
        problem = read_value(text, row->rule, &number);
        *(int *)field = (int)number;
        return problem;
    case NUMBER:
        return read_value(text, row->rule, field);
    case INTS:
        return read_ints(text, row->rule, field);
    case NUMBERS:
        return read_numbers(text, row->rule, field);
    case SETTINGS:
        name_list_push(field, text);
        return text[strcspn(text, "= ")] == '=' && *text != '='
                   ? NULL
                   : format_text("'%s' is not NAME=VALUE", text);
    default:
        return read_names(text, row->storage == EXACT_NAMES, field);
    }
}

static void take_option(options *o, const option_row *row, const char *text)
{
    char *problem = store(row, text, (char *)o + row->offset);
    json_t *as_json = json_string(row->value && row->storage != PATH ? text : "");
    if (problem || !as_json)
        fail(STATUS_USAGE, "--%s: %s", row->name, problem ? problem : "the value is not UTF-8");
    json_decref(as_json);

    char *word = format_text("--%s", row->name);
    name_list_push(&o->public_words, word);
    free(word);
    if (row->value)
        name_list_push(&o->public_words, row->storage == PATH ? row->value : text);

    o->has_fail_above |= row->offset == AT(fail_above);
    o->shapes_plan |= row->storage != PATH && row->groups != OPTION_REPORT &&
                      row->offset != AT(resume) && row->offset != AT(timeout_ns);
}

static void take_operand(options *o, char *word)
{
    char **longer = allocate((size_t)o->operand_count + 1, sizeof *longer);
    for (int i = 0; i < o->operand_count; i++)
        longer[i] = o->operands[i];
    longer[o->operand_count++] = word;
    free(o->operands);
    o->operands = longer;
}

__attribute__((noreturn)) static void refuse_option(const command *c, const char *word)
{
    if (optopt >= FIRST_ROW && rows[optopt - FIRST_ROW].value)
        fail(STATUS_USAGE, "--%1$s needs a value, as in --%1$s %2$s", rows[optopt - FIRST_ROW].name,
             rows[optopt - FIRST_ROW].value);
    if (optopt >= FIRST_ROW)
        fail(STATUS_USAGE, "--%s takes no value", rows[optopt - FIRST_ROW].name);
    char *choices = NULL;
    for (const option_row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->groups & c->accepts)
            append_text(&choices, ", --", row->name);
    append_text(&choices, ", --", "help");
    fail(STATUS_USAGE, "%s has no option '%s'; it takes --%s", c->name, word, choices);
}

static void check_operands(const options *o, const command *c)
{
    if (o->operand_count < c->min_operands)
        fail(STATUS_USAGE, "too few arguments; usage: weft-bench %s %s", c->name, c->operands);
    if (o->operand_count > c->max_operands)
        fail(STATUS_USAGE,
             "%s did not expect '%s'; put quotes around a value that has blanks, and see "
             "'weft-bench %s --help'",
             c->name, o->operands[c->max_operands], c->name);
}

void options_parse(options *o, const command *c, int count, char **words)
{
    struct option accepted[COUNT_OF(rows) + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0, used = 1; i < COUNT_OF(rows); i++)
        if (rows[i].groups & c->accepts)
            accepted[used++] =
                (struct option){rows[i].name, rows[i].value ? required_argument : no_argument, NULL,
                                FIRST_ROW + (int)i};

    o->command = c->name;
    optind = 0;
    opterr = 0;
    for (int at = 1, found; (found = getopt_long(count, words, "-h", accepted, NULL)) != -1;
         at = optind) {
        if (found == 'h') {
            options_print_help(c);
            exit(STATUS_DONE);
        }
        if (found == OPERAND)
            take_operand(o, optarg);
        else if (found >= FIRST_ROW)
            take_option(o, &rows[found - FIRST_ROW], optarg);
        else
            refuse_option(c, words[at]);
    }
    o->program = c->accepts & OPTION_ADVISE && optind < count ? words + optind : NULL;
    for (; optind < count && !o->program; optind++)
        take_operand(o, words[optind]);
    check_operands(o, c);
    if (o->resume && o->overwrite)
        fail(STATUS_USAGE,
             "--resume keeps a folder's samples and --overwrite drops them; give one");
}
