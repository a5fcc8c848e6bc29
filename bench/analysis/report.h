/* From a folder's samples to its summary, its table and its plots. */
#ifndef BENCH_ANALYSIS_REPORT_H
#define BENCH_ANALYSIS_REPORT_H

#include "results/results.h"

/* summary.json. */
json_t *summarise(const results *r);

/* Analyses, writes, prints and, if asked, draws. Both return the exit status. */
int report_folder(const char *folder, bool draw);
/* Runs the drawing program. That Python or matplotlib is missing is said, but is no failure. */
int draw_folder(const char *folder, const char *how_to_draw_later);

void print_answer(const json_t *summary);

#endif
