/* From a folder's samples to its summary, its answer on the terminal and its plots. */
#ifndef BENCH_CLI_REPORT_H
#define BENCH_CLI_REPORT_H

#include "cli/options.h"

#include <jansson.h>
#include <stdio.h>

/* Analyses, writes, prints and draws, as --verbose, --no-plots and --no-titles say. Both return
 * the exit status. */
int report_folder(const char *folder, const options *o);
/* Runs the drawing program. That Python or matplotlib is missing is said, but is no failure. */
int draw_folder(const char *folder, const options *o, const char *how_to_draw_later);

/* Prints what a machine's record shows would bias a run, with remedies. Returns how many. */
size_t print_machine_warnings(const json_t *record, FILE *out);

#endif
