#include "support/table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 64 };

void table_row(table *t, const char *format, ...)
{
    if (!t->rows)
        t->rows = json_array();
    va_list values;
    va_start(values, format);
    json_array_append_new(t->rows, json_vsprintf(format, values));
    va_end(values);
}

/* Characters, not bytes, or a column with "µs" in it would be ragged. */
static int width_of(const char *cell, size_t bytes)
{
    int width = 0;
    for (size_t i = 0; i < bytes; i++)
        width += ((unsigned char)cell[i] & 0xc0) != 0x80;
    return width;
}

/* Widens `widths` to fit the row, and prints it if there is somewhere to. A row's last cell
 * widens nothing, so a long remark there does not push the other rows apart. */
static void lay_out(const char *row, int *widths, FILE *out)
{
    for (size_t column = 0; column < MAX_COLUMNS && strchr(row, '\t'); column++) {
        size_t bytes = strcspn(row, "\t");
        int width = width_of(row, bytes);
        if (width > widths[column])
            widths[column] = width;
        if (out)
            fprintf(out, "  %.*s%*s", (int)bytes, row, widths[column] - width, "");
        row += bytes + 1;
    }
    if (out)
        fprintf(out, "%s%s\n", *row ? "  " : "", row);
}

void table_print(table *t, FILE *out)
{
    int widths[MAX_COLUMNS] = {0};
    size_t i;
    json_t *row;
    json_array_foreach(t->rows, i, row) lay_out(json_string_value(row), widths, NULL);
    json_array_foreach(t->rows, i, row) lay_out(json_string_value(row), widths, out);
    json_decref(t->rows);
    t->rows = NULL;
}
