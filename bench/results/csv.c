/* The tables of summary.json as CSV files. A file never holds two latency states of one curve or
 * probe, so no grouping of its rows can blend them. */
#include "results/folder.h"
#include "results/summary.h"

#include "support/fields.h"

#include <string.h>

/* A row may have inner rows, as a curve has points. Each of those then makes a line. */
typedef struct column {
    const char *heading;
    const char *key; /* NULL if it is the heading */
    enum { WHOLE, LOW, HIGH } end;
    bool inner;
} column;

/* clang-format off */
#define PLAIN(key) {key, NULL, WHOLE, false}
#define INNER(key) {key, NULL, WHOLE, true}
#define ENDS(stem, unit, key, inner) \
    {stem "_low" unit, key, LOW, inner}, {stem "_high" unit, key, HIGH, inner}
#define DURATION(stem) PLAIN(stem "_ns"), ENDS(stem, "_ns", stem "_ci_ns", false)
#define CURVE \
    PLAIN("scenario"), PLAIN("variant"), PLAIN("shape"), PLAIN("executor"), PLAIN("workers"), \
    PLAIN("cores"), PLAIN("added_cost_ns"), PLAIN("state"), PLAIN("latency_ns")

static const column point_columns[] = {
    CURVE, INNER("grain_ns"), INNER("g_ns"),
    INNER("efficiency"), ENDS("efficiency", "", "efficiency_ci", true),
    INNER("c_ns"), ENDS("c", "_ns", "c_ci_ns", true),
    INNER("speedup"), INNER("ceiling"), INNER("suspended_share"), INNER("samples"),
    {"fitted_c_ns", "c_ns", WHOLE, false}, ENDS("fitted_c", "_ns", "c_ci_ns", false),
    PLAIN("slope"), PLAIN("g50_ns"), PLAIN("g50_kind"), PLAIN("g90_ns"), PLAIN("g90_kind"),
    ENDS("g50", "_ns", "g50_ci_ns", false), ENDS("g90", "_ns", "g90_ci_ns", false),
    PLAIN("metg_ns"), {0},
};

static const column curve_columns[] = {
    CURVE, PLAIN("role"), PLAIN("threads"), DURATION("c"),
    PLAIN("slope"), ENDS("slope", "", "slope_ci", false), PLAIN("model_c_ns"), PLAIN("model_error"),
    DURATION("g50"), PLAIN("g50_kind"), DURATION("metg"), DURATION("g90"), PLAIN("g90_kind"), {0},
};

static const column cost_columns[] = {
    PLAIN("id"), PLAIN("operation"), PLAIN("implementation"), PLAIN("role"), PLAIN("cores"),
    PLAIN("state"), PLAIN("latency_ns"), PLAIN("rounds"),
    PLAIN("ns"), {"low_ns", "ci_ns", LOW, false}, {"high_ns", "ci_ns", HIGH, false},
    DURATION("cpu"), PLAIN("kernel_switches"),
    PLAIN("ratio"), ENDS("ratio", "", "ratio_ci", false), PLAIN("best"), {0},
};

static const column verdict_columns[] = {
    PLAIN("id"), PLAIN("text"), PLAIN("verdict"), PLAIN("holds"), PLAIN("fails"), PLAIN("open"),
    PLAIN("reason"), PLAIN("cores"), PLAIN("other_cores"), {0},
};

static const column check_columns[] = {
    PLAIN("id"), PLAIN("claim_id"), PLAIN("executor"), PLAIN("scenario"), PLAIN("variant"),
    PLAIN("counts"), PLAIN("state"), PLAIN("samples"), PLAIN("claimed_value"),
    ENDS("rule", "", "rule_range", false), PLAIN("measured"), ENDS("measured", "", "ci", false),
    PLAIN("unit"), PLAIN("measured_text"), PLAIN("verdict"), PLAIN("direction"), PLAIN("reason"),
    PLAIN("cores"), {0},
};
/* clang-format on */

typedef struct csv_table {
    const char *name;
    const column *columns;
    const char *section, *rarer_section, *inner_rows;
} csv_table;

static const csv_table tables[] = {
    {"summary", point_columns, "curves", "other_curves", "points"},
    {"curves", curve_columns, "curves", "other_curves", NULL},
    {"costs", cost_columns, "costs", "costs_other_state", NULL},
    {"verdicts", verdict_columns, "verdicts", NULL, NULL},
    {"checks", check_columns, "claims", NULL, NULL},
};

/* Names come from whoever wrote the folder, and a spreadsheet must not take one for a formula. */
static void write_text(const char *text, FILE *out)
{
    const char *start = text + strspn(text, " ");
    bool formula = *start && strchr("=+-@\t\r", *start);
    const char *quote = formula || strpbrk(text, "\",;\r\n") ? "\"" : "";
    fprintf(out, "%s%s", quote, formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputs(quote, out);
}

static void write_cell(const json_t *value, FILE *out)
{
    if (json_is_number(value)) {
        fprintf(out, "%.9g", json_number_value(value));
    } else if (json_is_string(value)) {
        write_text(json_string_value(value), out);
    } else if (value && !json_is_null(value)) {
        char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
        write_text(text ? text : "", out);
        free(text);
    }
}

static void write_line(const column *columns, const json_t *row, const json_t *inner, FILE *out)
{
    for (const column *c = columns; c->heading; c++) {
        const json_t *value = json_object_get(c->inner ? inner : row, c->key ? c->key : c->heading);
        write_cell(c->end == WHOLE ? value : json_array_get(value, c->end == HIGH), out);
        fputc(c[1].heading ? ',' : '\n', out);
    }
}

static void write_file(const char *folder, const char *name, const csv_table *t, const json_t *rows)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        fail(STATUS_FAILED, "out of memory");
    for (const column *c = t->columns; c->heading; c++)
        fprintf(out, "%s%c", c->heading, c[1].heading ? ',' : '\n');
    size_t i, k;
    const json_t *row, *inner;
    json_array_foreach (rows, i, row) {
        if (t->inner_rows)
            json_array_foreach (json_object_get(row, t->inner_rows), k, inner)
                write_line(t->columns, row, inner, out);
        else
            write_line(t->columns, row, NULL, out);
    }
    if (fclose(out) != 0)
        fail(STATUS_FAILED, "out of memory");
    folder_write(folder, name, text);
    free(text);
}

static void write_rarer_states(const char *folder, const csv_table *t, const json_t *rows)
{
    json_t *by_file = json_object();
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        const char *name = lasting_format("%s-state-%.0f.csv", t->name, field_number(row, "state"));
        json_array_append(field_array(by_file, name), row);
    }
    const char *name;
    json_object_foreach (by_file, name, row)
        write_file(folder, name, t, row);
    json_decref(by_file);
}

void write_tables(const char *folder, const json_t *document)
{
    folder_clear_rarer_states(folder);
    for (const csv_table *t = tables; t < tables + COUNT_OF(tables); t++) {
        const json_t *rows = json_object_get(document, t->section);
        if (json_array_size(rows) > 0 || t == tables)
            write_file(folder, lasting_format("%s.csv", t->name), t, rows);
        if (t->rarer_section)
            write_rarer_states(folder, t, json_object_get(document, t->rarer_section));
    }
}
