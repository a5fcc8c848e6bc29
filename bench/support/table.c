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

/* Text from a file must not steer the terminal. */
static void print_cell(const char *cell, size_t bytes, FILE *out)
{
    for (size_t i = 0; i < bytes; i++)
        fputc((unsigned char)cell[i] < ' ' ? '?' : cell[i], out);
}

/* Widens `widths` to fit the row, and prints it if there is somewhere to. A row's last cell
 * widens nothing, so a long remark there does not push the other rows apart. */
static void lay_out(const char *row, int *widths, FILE *out)
{
    int gap = 0; /* blanks are owed until there is text to follow them */
    for (size_t column = 0; column < MAX_COLUMNS && *row; column++) {
        size_t bytes = strcspn(row, "\t");
        int width = width_of(row, bytes);
        if (row[bytes] && width > widths[column])
            widths[column] = width;
        gap += 2;
        if (out && bytes > 0) {
            fprintf(out, "%*s", gap, "");
            print_cell(row, bytes, out);
            gap = 0;
        }
        gap += widths[column] - width;
        row += bytes + (row[bytes] != '\0');
    }
    if (out)
        fputc('\n', out);
}

void table_print(table *t, FILE *out)
{
    int widths[MAX_COLUMNS] = {0};
    size_t i;
    json_t *row;
    json_array_foreach (t->rows, i, row)
        lay_out(json_string_value(row), widths, NULL);
    json_array_foreach (t->rows, i, row)
        lay_out(json_string_value(row), widths, out);
    json_decref(t->rows);
    t->rows = NULL;
}
