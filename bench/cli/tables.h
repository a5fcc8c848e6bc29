/* All of a summary, as tables for the terminal. */
#ifndef BENCH_CLI_TABLES_H
#define BENCH_CLI_TABLES_H

#include "results/summary.h"

#include <stdio.h>

/* The sweep, the counters, the operations and each claim's checks, each after an empty line. */
void print_tables(const summary *s, FILE *out);
/* The samples that were set aside, every failure, and every warning with its remedy. */
void print_conditions(const summary *s, FILE *out);
void print_warnings(const warning_list *warnings, FILE *out);

/* Whether the grains are so few that the tables give each point, in place of the fits. */
bool has_few_grains(const curve_list *curves);

#endif
