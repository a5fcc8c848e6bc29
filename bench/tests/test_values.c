#include "support/fail.h"
#include "support/stats.h"
#include "support/units.h"
#include "support/values.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

TestSuite(values, .timeout = 120);

static const value_rule DURATION = {VALUE_DURATION, 1, 1e9};
static const value_rule CPU = {VALUE_WHOLE, 0, 65535};

#define PICK(random, choices) (choices)[random_below(random, COUNT_OF(choices))]

static double value_of(const char *text, value_rule rule)
{
    double value = NAN;
    char *problem = read_value(text, rule, &value);
    cr_assert_null(problem, "'%s': %s", text, problem);
    return value;
}

static void assert_list(const char *text, value_rule rule, const char *expected)
{
    number_list list = {0};
    char *got = read_numbers(text, rule, &list);
    bool refused = got != NULL;
    for (size_t i = 0; !refused && i < list.count; i++)
        append_text(&got, " ", show_exact(list.items[i]).text);
    cr_assert(got &&
                  (refused ? strstr(got, expected) && !isdigit(*expected) : !strcmp(got, expected)),
              "'%.60s' gave: %s", text, got);
    free(got);
    free(list.items);
}

Test(values, a_microsecond_as_people_type_it)
{
    static const char *const spellings[] = {
        "1us",  "1\u00b5s", "1\u03bcs", "1 US",          "0.001ms",        "1000 ns", " 1us\r",
        "+1us", "1e3ns",    "1e-6s",    "1 microsecond", "1\u00a0\u00b5s", "1.usec",  ".001 ms"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        cr_assert_eq(value_of(spellings[i], DURATION), 1000, "%s", spellings[i]);
}

Test(values, other_kinds)
{
    const value_rule size = {VALUE_SIZE, 0, 1e9};
    const value_rule width = {VALUE_WIDTH, 0.001, 100};
    cr_assert_eq(value_of("16KiB", size), 16384);
    cr_assert_eq(value_of("0.5 mb", size), 524288);
    cr_assert_eq(value_of("0", size), 0);
    cr_assert_eq(value_of("10 %", (value_rule){VALUE_PERCENT, 0, 10}), 0.1);
    cr_assert_eq(value_of("16", width), 16);
    cr_assert_eq(value_of("0.5X", width), -0.5);
    assert_list("0.5", width, "cannot read");
    assert_list("-4x", width, "out of range");
    assert_list("16", size, "no unit");
}

Test(values, what_is_ambiguous_or_no_number_is_refused_with_the_cause)
{
    assert_list("100", DURATION, "'100' has no unit");
    assert_list("1,5us", DURATION, "'1' has no unit");
    assert_list("1..5us", DURATION, "'1' has no unit");
    assert_list("1 fortnight", DURATION, "ns, us, ms or s");
    assert_list("0x10ns", DURATION, "cannot read");
    assert_list("infs", DURATION, "cannot read");
    assert_list("nans", DURATION, "cannot read");
    assert_list("1ns|nsec", DURATION, "cannot read");
    assert_list("us", DURATION, "cannot read");
    assert_list("-1us", DURATION, "out of range");
    assert_list("1e999s", DURATION, "out of range");
    assert_list("1ms..1us", DURATION, "backwards");
    assert_list(" , ", DURATION, "empty");
    assert_list("1.5", CPU, "whole number");
    assert_list("3-", CPU, "cannot read");
    assert_list("0-65535", CPU, "limit is 4096");
}

Test(values, lists_and_ranges)
{
    assert_list("250ns, 1 us; 1000ns,", DURATION, "250 1000");
    assert_list("50ns..2us", DURATION, "50 100 250 500 1000 2000");
    assert_list("1e-7s - 300 ns", DURATION, "100 250 300");
    assert_list("8,0-3", CPU, "8 0 1 2 3");
    assert_list("0 .. 2", CPU, "0 1 2");
    assert_list("1 2 4", CPU, "1 2 4");
}

Test(values, names_lose_their_case_and_repeats)
{
    name_list names = {0};
    cr_assert_null(read_names("Fibers, pool;FIBERS tbb,", false, &names));
    cr_assert_eq(names.count, 3);
    cr_assert(name_list_has(&names, "fibers") && name_list_has(&names, "tbb"));
    name_list_free(&names);
}

Test(values, any_duration_reads_the_same_in_any_unit_case_and_spacing)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},        {"NS", 1},     {"us", 1e3},
                 {"\u00b5S", 1e3}, {"mSec", 1e6}, {"seconds", 1e9}};
    static const char *const blanks[] = {"", " ", "\t", "\u00a0", "\u202f"};
    uint64_t random = 1;
    for (int trial = 0; trial < 20000; trial++) {
        double ns = 1 + (double)random_below(&random, (size_t)1 << random_below(&random, 30));
        size_t unit = random_below(&random, COUNT_OF(units));
        char *text = format_text(trial % 2 ? "%s%.9f%s%s" : "%s%.12E%s%s", PICK(&random, blanks),
                                 ns / units[unit].ns, PICK(&random, blanks), units[unit].name);
        cr_assert_eq(value_of(text, DURATION), ns, "%s", text);
        cr_assert_float_eq(value_of(show_duration(ns).text, DURATION), ns, ns * 0.005);
        free(text);
    }
}

Test(values, any_set_of_cpus_survives_being_written_as_ranges)
{
    static const char *const marks[] = {"-", "..", " - ", "\u2013"};
    static const char *const separators[] = {",", ", ", ";", ",,"};
    uint64_t random = 2;
    for (int trial = 0; trial < 2000; trial++) {
        char *text = NULL;
        uint64_t expected = 0;
        for (size_t items = 1 + random_below(&random, 5); items > 0; items--) {
            size_t first = random_below(&random, 56);
            size_t length = 1 + random_below(&random, 8);
            char *item = length == 1 ? format_text("%zu", first)
                                     : format_text("%zu%s%zu", first, PICK(&random, marks),
                                                   first + length - 1);
            append_text(&text, PICK(&random, separators), item);
            expected |= ((UINT64_C(1) << length) - 1) << first;
            free(item);
        }
        int_list cpus = {0};
        cr_assert_null(read_ints(text, CPU, &cpus), "%s", text);
        for (size_t i = 0; i < cpus.count; i++)
            expected ^= UINT64_C(1) << cpus.items[i];
        cr_assert_eq(expected, 0, "%s", text);
        free(cpus.items);
        free(text);
    }
}

Test(values, any_text_is_refused_or_gives_values_in_range)
{
    static const char *const pieces[] = {"1", "0", "25", ".", "..", "-", ",", " ",    "e",
                                         "x", "%", "us", "s", "k",  "|", "+", "\xc2", "\u2026"};
    uint64_t random = 3;
    int accepted = 0;
    for (int trial = 0; trial < 50000; trial++) {
        char *text = NULL;
        for (size_t length = 1 + random_below(&random, 7); length > 0; length--)
            append_text(&text, "", PICK(&random, pieces));
        value_rule rule = {(value_kind)random_below(&random, VALUE_WIDTH + 1), 0.1, 2000};
        number_list list = {0};
        char *problem = read_numbers(text, rule, &list);
        cr_assert(problem || list.count > 0, "%s", text);
        for (size_t i = 0; i < list.count; i++)
            cr_assert(fabs(list.items[i]) >= rule.min && fabs(list.items[i]) <= rule.max, "%s",
                      text);
        accepted += !problem;
        free(problem);
        free(list.items);
        free(text);
    }
    cr_assert_gt(accepted, 500);
}
