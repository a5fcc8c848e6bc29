#include "analysis/sweep.h"

#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *heading;
    bool of_point;
    const char *key;
    int end; /* of an interval: 1 is the lower and 2 the upper */
} columns[] = {
    {"scenario", false, "scenario", 0},
    {"variant", false, "variant", 0},
    {"shape", false, "shape", 0},
    {"executor", false, "executor", 0},
    {"workers", false, "workers", 0},
    {"cores", false, "cores", 0},
    {"added_cost_ns", false, "added_cost_ns", 0},
    {"state", false, "state", 0},
    {"latency_ns", false, "latency_ns", 0},
    {"grain_ns", true, "grain_ns", 0},
    {"g_ns", true, "g_ns", 0},
    {"efficiency", true, "efficiency", 0},
    {"efficiency_low", true, "efficiency_ci", 1},
    {"efficiency_high", true, "efficiency_ci", 2},
    {"c_ns", true, "c_ns", 0},
    {"c_low_ns", true, "c_ci_ns", 1},
    {"c_high_ns", true, "c_ci_ns", 2},
    {"speedup", true, "speedup", 0},
    {"ceiling", true, "ceiling", 0},
    {"suspended_share", true, "suspended_share", 0},
    {"samples", true, "samples", 0},
    {"fitted_c_ns", false, "c_ns", 0},
    {"fitted_c_low_ns", false, "c_ci_ns", 1},
    {"fitted_c_high_ns", false, "c_ci_ns", 2},
    {"slope", false, "slope", 0},
    {"g50_ns", false, "g50_ns", 0},
    {"g50_kind", false, "g50_kind", 0},
    {"g90_ns", false, "g90_ns", 0},
    {"g90_kind", false, "g90_kind", 0},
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

static void write_curves(const json_t *curves, FILE *out)
{
    size_t c;
    const json_t *of;
    json_array_foreach (curves, c, of) {
        size_t p;
        const json_t *point;
        json_array_foreach (json_object_get(of, "points"), p, point) {
            for (size_t i = 0; i < COUNT_OF(columns); i++) {
                const json_t *value =
                    json_object_get(columns[i].of_point ? point : of, columns[i].key);
                write_cell(columns[i].end ? json_array_get(value, (size_t)columns[i].end - 1)
                                          : value,
                           out);
                fputc(i + 1 < COUNT_OF(columns) ? ',' : '\n', out);
            }
        }
    }
}

char *summary_csv(const json_t *summary)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        fail(STATUS_FAILED, "out of memory");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        fprintf(out, "%s%c", columns[i].heading, i + 1 < COUNT_OF(columns) ? ',' : '\n');
    write_curves(json_object_get(summary, "curves"), out);
    write_curves(json_object_get(summary, "other_curves"), out);
    if (fclose(out) != 0)
        fail(STATUS_FAILED, "out of memory");
    return text;
}
