/* Numbers as text for people. Each gives three significant digits, and "-" for NAN.
 * Use the result in place: printf("%s", show_duration(ns).text). */
#ifndef BENCH_SUPPORT_UNITS_H
#define BENCH_SUPPORT_UNITS_H

#include "support/stats.h"

typedef struct shown {
    char text[96];
} shown;

shown show_number(double value);                            /* 0.456, 12.3, 1230 */
shown show_exact(double value);                             /* 4096: all digits */
shown show_duration(double ns);                             /* 45.6 ns, 1.23 µs */
shown show_bytes(double bytes);                             /* 16 KiB */
shown show_percent(double share);                           /* 91.2% */
shown show_estimate(estimate value, shown (*show)(double)); /* 45.6 ns [44 ns, 47.1 ns] */

/* Two digits, for the answer's one screen. */
shown show_rough(double value);         /* 1.2, 340 */
shown show_rough_duration(estimate ns); /* 340 ns [320-440]: the interval in the value's unit */

#endif
