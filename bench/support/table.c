#include "support/table.h"

#include "support/list.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 64 };

void table_row(table *t, const char *format, ...)
{
    char *row = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&row, format, values);
    va_end(values);
    if (length < 0)
        fail(STATUS_FAILED, "out of memory");
    t->rows = with_room(t->rows, t->count, sizeof *t->rows);
    t->rows[t->count++] = row;
}

int width_of(const char *cell, size_t bytes)
{
    int width = 0;
    for (size_t i = 0; i < bytes; i++)
        width += ((unsigned char)cell[i] & 0xc0) != 0x80;
    return width;
}

void print_text(const char *cell, size_t bytes, FILE *out)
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
            print_text(row, bytes, out);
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
    for (size_t i = 0; i < t->count; i++)
        lay_out(t->rows[i], widths, NULL);
    for (size_t i = 0; i < t->count; i++) {
        lay_out(t->rows[i], widths, out);
        free(t->rows[i]);
    }
    free(t->rows);
    *t = (table){0};
}
