/* Runs somebody else's program as it is, and reads what the kernel tells any user about it. */
#ifndef BENCH_MEASURE_WATCH_H
#define BENCH_MEASURE_WATCH_H

#include "results/advice.h"

/* The program has our files, environment and CPUs, and gets the signals that would end us.
 * If it cannot be started, we end with status 127 or 126, as a shell does. */
watched_program watch_program(char *const *argv);

#endif
