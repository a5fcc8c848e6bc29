/* Progress on standard error: a bar on a terminal, and else a plain line now and then. */
#ifndef BENCH_MEASURE_PROGRESS_H
#define BENCH_MEASURE_PROGRESS_H

#include <stdbool.h>

typedef struct progress {
    bool terminal;
    double expected_s;
    double shown_s;
    double first_s, first_done; /* where measuring began; a resumed run starts part of the way */
} progress;

progress progress_start(double expected_s);
/* `done` runs from 0 to 1. */
void progress_show(progress *p, double done, const char *label);

#endif
