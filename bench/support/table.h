/* A table of text whose columns are as wide as their widest cell. */
#ifndef BENCH_SUPPORT_TABLE_H
#define BENCH_SUPPORT_TABLE_H

#include "support/fail.h"

#include <jansson.h>
#include <stdio.h>

typedef struct table {
    json_t *rows;
} table;

/* Adds a row to a zeroed or used table. Tabs separate its cells. */
void table_row(table *t, const char *format, ...) PRINTF_LIKE(2);

/* Prints the rows, indented, and leaves the table empty. */
void table_print(table *t, FILE *out);

#endif
