/* For summary.c: the members of a row of summary.json, and the rows of the sweep. */
#ifndef BENCH_RESULTS_ROWS_H
#define BENCH_RESULTS_ROWS_H

#include "results/summary.h"

/* A new object at the end of the array under `key`. */
json_t *add_row(json_t *parent, const char *key);
void set_text(json_t *row, const char *key, const char *text);
void set_text_or_null(json_t *row, const char *key, const char *text); /* null for "" */
void set_flag(json_t *row, const char *key, bool flag);

void set_graph(json_t *row, const graph_id *graph);
void set_curve(json_t *row, const curve *c);
void set_ratio(json_t *row, const ratio *r);
void set_counters(json_t *row, const sample *s);
void add_workload(json_t *document, const workload *w);
void add_omissions(json_t *document, const machine_facts *facts);

#endif
