/* Each command is a row of the table in main.c. */
#ifndef BENCH_CLI_COMMANDS_H
#define BENCH_CLI_COMMANDS_H

#include "cli/options.h"

#include <jansson.h>

extern const command run_command, costs_command, claims_command, report_command, compare_command,
    advise_command, apply_command, machine_command, list_command;

/* Plans, and measures into a folder, whose name it sets. Returns the exit status so far. */
int measure_into_folder(const options *o, const char **folder);

void print_json(const json_t *value);

#endif
