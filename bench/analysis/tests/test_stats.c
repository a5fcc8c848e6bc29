#include "support/stats.h"
#include "support/units.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(stats, .timeout = 120);

Test(stats, quantiles_interpolate_and_skip_the_unknown)
{
    const double values[] = {4, NAN, 1, 3, 2};
    cr_assert_eq(stats_median(values, 5), 2.5);
    cr_assert_eq(stats_quantile(values, 5, 0), 1);
    cr_assert_eq(stats_quantile(values, 5, 1), 4);
    cr_assert(isnan(stats_median(values + 1, 1)));
}

Test(stats, one_value_has_no_interval)
{
    estimate one = stats_median_estimate((double[]){7}, 1);
    cr_assert(one.value == 7 && isnan(one.low) && isnan(one.high));
}

Test(stats, counting_draws_gives_the_medians_that_sorting_them_would)
{
    uint64_t random = 1;
    for (size_t count = 1; count <= 12; count++) {
        double values[12];
        for (size_t i = 0; i < count; i++)
            values[i] = (double)random_below(&random, 20);
        double medians[STATS_RESAMPLES];
        stats_resampled_medians(values, count, 5, medians);

        uint64_t replay = 5;
        for (size_t r = 0; r < STATS_RESAMPLES; r++) {
            double drawn[12];
            for (size_t i = 0; i < count; i++)
                drawn[i] = values[random_below(&replay, count)];
            cr_assert_eq(medians[r], stats_median(drawn, count));
        }
    }
}

Test(stats, the_interval_covers_the_true_median_about_as_often_as_it_says)
{
    uint64_t random = 2;
    int covered = 0;
    for (int trial = 0; trial < 400; trial++) {
        double values[15];
        for (size_t i = 0; i < 15; i++)
            values[i] = (double)random_below(&random, 1001);
        estimate median = stats_median_estimate(values, 15);
        covered += median.low <= 500 && median.high >= 500;
    }
    cr_assert(covered >= 360 && covered <= 396, "%d of 400", covered);
}

Test(stats, pairing_cancels_what_both_sides_share)
{
    const double a[] = {2, 20, 200, 6, 60, NAN};
    const double b[] = {1, 10, 100, 3, 30, 5};
    estimate paired = stats_paired_ratio(a, b, 6);
    cr_assert(paired.value == 2 && paired.low == 2 && paired.high == 2);
    estimate apart = stats_ratio(a, 5, b, 5);
    cr_assert(apart.value == 2 && apart.low < 1 && apart.high > 4);
}

Test(stats, there_is_no_ratio_to_what_is_not_above_zero)
{
    cr_assert(isnan(stats_paired_ratio((double[]){1, 2}, (double[]){-1, -2}, 2).value));
}

Test(stats, numbers_are_shown_to_three_digits)
{
    cr_assert_str_eq(show_duration(45.64).text, "45.6 ns");
    cr_assert_str_eq(show_duration(999.7).text, "1 µs");
    cr_assert_str_eq(show_duration(-2.5e6).text, "-2.5 ms");
    cr_assert_str_eq(show_duration(NAN).text, "-");
    cr_assert_str_eq(show_bytes(16384).text, "16 KiB");
    cr_assert_str_eq(show_estimate((estimate){1, 0.5, 1234}, show_number).text, "1 [0.5, 1230]");
}
