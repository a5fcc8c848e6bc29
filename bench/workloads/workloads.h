/* Running one of the real programs on a file. */
#ifndef BENCH_WORKLOADS_WORKLOADS_H
#define BENCH_WORKLOADS_WORKLOADS_H

#include "part.h"

extern const command apply_command;

#endif
