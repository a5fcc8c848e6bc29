#include "support/units.h"

#include "support/fail.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double three_digits(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.2e", value);
    return strtod(text, NULL);
}

static shown with_unit(double value, const char *unit)
{
    shown result = {"-"};
    if (isfinite(value))
        snprintf(result.text, sizeof result.text, "%.12g%s", three_digits(value), unit);
    return result;
}

shown show_number(double value)
{
    return with_unit(value, "");
}

shown show_duration(double ns)
{
    static const char *const units[] = {" ns", " µs", " ms", " s"};
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(units) && fabs(three_digits(ns)) >= 1000; unit++)
        ns /= 1000;
    return with_unit(ns, units[unit]);
}

shown show_bytes(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB"};
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(units) && fabs(bytes) >= 1024; unit++)
        bytes /= 1024;
    return with_unit(bytes, units[unit]);
}

shown show_percent(double share)
{
    shown result = {"-"};
    if (isfinite(share))
        snprintf(result.text, sizeof result.text, "%.1f%%", share * 100);
    return result;
}

shown show_estimate(estimate value, shown (*show)(double))
{
    shown result = show(value.value);
    if (isfinite(value.low) && isfinite(value.high))
        snprintf(result.text, sizeof result.text, "%.30s [%.30s, %.30s]", show(value.value).text,
                 show(value.low).text, show(value.high).text);
    return result;
}

shown show_exact(double value)
{
    shown result = {"-"};
    if (isfinite(value))
        snprintf(result.text, sizeof result.text, "%.12g", value);
    return result;
}
