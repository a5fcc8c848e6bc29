#include "support/units.h"

#include "support/fail.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const time_units[] = {" ns", " µs", " ms", " s"};

static double rounded(double value, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

static shown with_unit(double value, const char *unit)
{
    shown result = {"-"};
    if (isfinite(value))
        snprintf(result.text, sizeof result.text, "%.12g%s", rounded(value, 3), unit);
    return result;
}

shown show_number(double value)
{
    return with_unit(value, "");
}

static int time_unit(double ns, int digits)
{
    int unit = 0;
    for (; unit + 1 < (int)COUNT_OF(time_units) && fabs(rounded(ns, digits)) >= 1000; unit++)
        ns /= 1000;
    return unit;
}

shown show_duration(double ns)
{
    int unit = time_unit(ns, 3);
    return with_unit(ns / pow(1000, unit), time_units[unit]);
}

shown show_rough(double value)
{
    return show_number(rounded(value, 2));
}

shown show_rough_duration(estimate ns)
{
    int unit = time_unit(ns.value, 2);
    double scale = pow(1000, unit);
    shown result = with_unit(rounded(ns.value / scale, 2), time_units[unit]);
    size_t used = strlen(result.text);
    if (isfinite(ns.value) && isfinite(ns.low) && !isnan(ns.high))
        snprintf(result.text + used, sizeof result.text - used, " [%.20s%s%.20s]",
                 show_rough(ns.low / scale).text, ns.low < 0 ? " to " : "-",
                 isinf(ns.high) ? "" : show_rough(ns.high / scale).text);
    return result;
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
