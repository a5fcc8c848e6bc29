/* Values and lists as people type them.
 *
 * Each reader returns NULL, or a message that names the cause, which the caller frees. */
#ifndef BENCH_SUPPORT_VALUES_H
#define BENCH_SUPPORT_VALUES_H

#include <stdbool.h>
#include <stddef.h>

/* Lists keep the order typed, without repeats. */
typedef struct name_list {
    size_t count;
    const char **items; /* in lower case */
} name_list;

typedef struct int_list {
    size_t count;
    int *items;
} int_list;

typedef struct number_list {
    size_t count;
    double *items;
} number_list;

#define MAX_LIST_ITEMS 4096

typedef enum value_kind {
    VALUE_WHOLE,    /* 8; a list may hold ranges, 0-3 */
    VALUE_DURATION, /* 1.5 us, in nanoseconds; a list may hold ranges, 50ns..1ms */
    VALUE_SIZE,     /* 16 KiB, in bytes */
    VALUE_PERCENT,  /* 10%, as 0.1 */
    VALUE_FACTOR,   /* 4 or 4x */
    VALUE_WIDTH     /* 16, or a multiple such as 0.5x, which is stored negated */
} value_kind;

typedef struct value_rule {
    value_kind kind;
    double min, max;
} value_rule;

char *read_value(const char *text, value_rule rule, double *value);

/* These append what the list does not hold yet. Commas or semicolons separate the items. */
char *read_numbers(const char *text, value_rule rule, number_list *list);
char *read_ints(const char *text, value_rule rule, int_list *list);
char *read_names(const char *text, bool keep_case, name_list *list);

void number_list_add(number_list *list, double value);
void int_list_add(int_list *list, int value);
/* Copies the name, and appends it even if the list has it. */
void name_list_push(name_list *list, const char *name);
bool name_list_has(const name_list *list, const char *name);
void name_list_free(name_list *list);

#endif
