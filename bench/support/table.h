/* A table of text whose columns are as wide as their widest cell. */
#ifndef BENCH_SUPPORT_TABLE_H
#define BENCH_SUPPORT_TABLE_H

#include "support/fail.h"

#include <stdio.h>

typedef struct table {
    char **rows; /* NULL while it is empty */
    size_t count;
} table;

/* Adds a row to a zeroed or used table. Tabs separate its cells. */
void table_row(table *t, const char *format, ...) PRINTF_LIKE(2);

/* Prints the rows, indented, and leaves the table empty. */
void table_print(table *t, FILE *out);

/* Characters, not bytes, or a column with "µs" in it would be ragged. */
int width_of(const char *cell, size_t bytes);
/* With a mark in place of each control character: text from a file must not steer the terminal. */
void print_text(const char *cell, size_t bytes, FILE *out);

#endif
