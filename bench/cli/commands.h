#ifndef BENCH_CLI_COMMANDS_H
#define BENCH_CLI_COMMANDS_H

#include "part.h"

extern const command run_command, report_command, compare_command, machine_command, list_command;

#endif
