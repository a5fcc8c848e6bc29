#include "support/values.h"

#include "support/fail.h"
#include "support/units.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 1 << 16 };

typedef struct unit {
    const char *spellings; /* each between bars, in lower case */
    double scale;
} unit;

/* The micro sign, the Greek mu and its capital all look alike, or come from changing case. */
static const unit durations[] = {
    {"|ns|nsec|nanosecond|nanoseconds|", 1},
    {"|us|\u00b5s|\u03bcs|\u039cs|usec|\u00b5sec|\u03bcsec|microsecond|microseconds|", 1e3},
    {"|ms|msec|millisecond|milliseconds|", 1e6},
    {"|s|sec|second|seconds|", 1e9},
    {"|min|minute|minutes|", 60e9},
    {0},
};
static const unit sizes[] = {
    {"|b|byte|bytes|", 1},
    {"|k|kb|kib|", 0x1p10},
    {"|m|mb|mib|", 0x1p20},
    {"|g|gb|gib|", 0x1p30},
    {0},
};
static const unit wholes[] = {{"||", 1}, {0}};
static const unit percents[] = {{"|%|percent|", 0.01}, {0}};
static const unit factors[] = {{"||x|\u00d7|", 1}, {0}};
static const unit widths[] = {{"||", 1}, {"|x|\u00d7|", -1}, {0}};

static const struct {
    const unit *units;
    const char *expected;
    shown (*show)(double);
} kinds[] = {
    [VALUE_WHOLE] = {wholes, "a whole number, such as 4", show_exact},
    [VALUE_DURATION] = {durations, "a duration in ns, us, ms or s, such as 2.5us", show_duration},
    [VALUE_SIZE] = {sizes, "a size in B, KiB, MiB or GiB, such as 16KiB", show_bytes},
    [VALUE_PERCENT] = {percents, "a percentage, such as 10%", show_percent},
    [VALUE_FACTOR] = {factors, "a factor, such as 4", show_exact},
    [VALUE_WIDTH] = {widths, "a count such as 16, or a multiple such as 0.5x", show_exact},
};

/* Pasted text brings no-break and thin spaces along. */
static size_t blank_length(const char *text)
{
    static const char *const blanks[] = {" ", "\t", "\r", "\n", "\u00a0", "\u2009", "\u202f"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
            return strlen(blanks[i]);
    return 0;
}

/* Cuts the blanks off both ends, in place. */
static char *trim(char *text)
{
    while (blank_length(text))
        text += blank_length(text);
    char *end = text;
    for (char *at = text; *at;) {
        size_t blank = blank_length(at);
        at += blank ? blank : 1;
        end = blank ? end : at;
    }
    *end = '\0';
    return text;
}

static double scale_of(const unit *units, const char *spelling)
{
    char *barred = format_text("|%s|", spelling);
    while (units->spellings && !strcasestr(units->spellings, barred))
        units++;
    free(barred);
    return units->spellings && !strchr(spelling, '|') ? units->scale : NAN;
}

static char *read_trimmed(const char *text, value_rule rule, double *value)
{
    const char *expected = kinds[rule.kind].expected;
    /* strtod is shown only the decimal part, or it would take "0x10" and "inf" as well. */
    char *digits = format_text("%.*s", (int)strspn(text, "+-.0123456789eE"), text);
    char *end = NULL;
    double number = strtod(digits, &end);
    size_t used = (size_t)(end - digits);
    free(digits);

    char *rest = format_text("%s", text + used);
    const char *spelling = trim(rest);
    bool bare = *spelling == '\0';
    double scale = bare && number == 0 ? 1 : scale_of(kinds[rule.kind].units, spelling);
    free(rest);
    if (used > 0 && bare && isnan(scale))
        return format_text("'%s' has no unit; give %s", text, expected);

    /* To a millionth of the unit, so that 0.001ms is the very number that 1us is. */
    double size = round(number * fabs(scale) * 1e6) / 1e6;
    bool counts = rule.kind == VALUE_WHOLE || rule.kind == VALUE_SIZE ||
                  (rule.kind == VALUE_WIDTH && scale > 0);
    if (used == 0 || isnan(scale) || (counts && size != floor(size)))
        return format_text("cannot read '%s'; give %s", text, expected);
    if (!(size >= rule.min && size <= rule.max))
        return format_text("'%s' is out of range; give %s to %s", text,
                           kinds[rule.kind].show(rule.min).text,
                           kinds[rule.kind].show(rule.max).text);
    *value = copysign(size, scale);
    return NULL;
}

char *read_value(const char *text, value_rule rule, double *value)
{
    char *copy = format_text("%s", text);
    char *problem = read_trimmed(trim(copy), rule, value);
    free(copy);
    return problem;
}

static void *grown(void *items, size_t count, size_t size)
{
    void *more = reallocarray(items, count + 1, size);
    if (!more)
        fail(STATUS_FAILED, "out of memory");
    return more;
}

void number_list_add(number_list *list, double value)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == value)
            return;
    list->items = grown(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = value;
}

void int_list_add(int_list *list, int value)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == value)
            return;
    list->items = grown(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = value;
}

void name_list_push(name_list *list, const char *name)
{
    list->items = grown(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = format_text("%s", name);
}

bool name_list_has(const name_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return true;
    return false;
}

void name_list_free(name_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free((void *)list->items[i]);
    free(list->items);
    *list = (name_list){0};
}

/* Cuts "a..b" or "a-b" in two and returns b, or NULL if the item is no range. */
static char *split_range(char *item)
{
    static const char *const marks[] = {"...", "..", "\u2026", "\u2013", "-"};
    for (char *at = item + 1; *at; at++) {
        for (size_t i = 0; i < COUNT_OF(marks) && tolower((unsigned char)at[-1]) != 'e'; i++) {
            if (strncmp(at, marks[i], strlen(marks[i])) == 0) {
                *at = '\0';
                return at + strlen(marks[i]);
            }
        }
    }
    return NULL;
}

/* Durations step through 1, 2.5 and 5 times the powers of ten. */
static double next_in_range(value_kind kind, double value)
{
    static const double steps[] = {1, 2.5, 5};
    if (kind == VALUE_WHOLE)
        return value + 1;
    for (int power = 0;; power++)
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if (steps[i] * pow(10, power) > value)
                return steps[i] * pow(10, power);
}

static char *too_many_items(void)
{
    return format_text("the list is too long; the limit is %d items", MAX_LIST_ITEMS);
}

/* `room` counts repeats too, which bounds the time that any text can take. */
static char *read_item(char *item, value_rule rule, number_list *list, int *room)
{
    char *upper =
        rule.kind == VALUE_WHOLE || rule.kind == VALUE_DURATION ? split_range(item) : NULL;
    double value = 0;
    double last = 0;
    char *problem = read_value(item, rule, &value);
    if (!problem)
        problem = read_value(upper ? upper : item, rule, &last);
    if (problem)
        return problem;
    if (last < value)
        return format_text("the range from '%s' to '%s' runs backwards", item, upper);

    while (--*room >= 0) {
        number_list_add(list, value);
        if (value == last)
            return NULL;
        value = fmin(next_in_range(rule.kind, value), last);
    }
    return too_many_items();
}

/* The items of a list, trimmed, without the empty ones. */
static char *split_list(const char *text, const char *separators, name_list *items)
{
    if (strlen(text) > MAX_TEXT_BYTES)
        return too_many_items();
    char *copy = format_text("%s", text);
    char *rest = copy;
    for (char *item; (item = strsep(&rest, separators));) {
        item = trim(item);
        if (*item)
            name_list_push(items, item);
    }
    free(copy);
    if (items->count > MAX_LIST_ITEMS)
        return too_many_items();
    return items->count ? NULL : format_text("the list is empty");
}

char *read_numbers(const char *text, value_rule rule, number_list *list)
{
    name_list items = {0};
    int room = MAX_LIST_ITEMS - (int)list->count;
    /* Blanks separate whole numbers too, unless they may stand around a range's mark. */
    bool plain = rule.kind == VALUE_WHOLE && !text[strspn(text, "0123456789,; ")];
    char *problem = split_list(text, plain ? ",; " : ",;", &items);
    for (size_t i = 0; !problem && i < items.count; i++)
        problem = read_item((char *)items.items[i], rule, list, &room);
    name_list_free(&items);
    return problem;
}

char *read_ints(const char *text, value_rule rule, int_list *list)
{
    number_list numbers = {0};
    char *problem = read_numbers(text, rule, &numbers);
    for (size_t i = 0; !problem && i < numbers.count; i++)
        int_list_add(list, (int)numbers.items[i]);
    free(numbers.items);
    return problem;
}

char *read_names(const char *text, bool keep_case, name_list *list)
{
    name_list items = {0};
    char *problem = split_list(text, ",; \t\r\n", &items);
    for (size_t i = 0; !problem && i < items.count; i++) {
        for (char *at = (char *)items.items[i]; *at && !keep_case; at++)
            *at = (char)tolower((unsigned char)*at);
        if (!name_list_has(list, items.items[i]))
            name_list_push(list, items.items[i]);
    }
    name_list_free(&items);
    return problem;
}
