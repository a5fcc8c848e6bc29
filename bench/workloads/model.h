/* The speed-up that a cost per segment allows. */
#ifndef BENCH_WORKLOADS_MODEL_H
#define BENCH_WORKLOADS_MODEL_H

#include <math.h>

/* P g/(g+c), capped by what the graph's span allows, if that is known. NAN if c is. */
static inline double model_speedup(double cores, double g, double c, double ceiling)
{
    return isnan(c) ? NAN : fmin(cores * g / (g + fmax(c, 0)), ceiling);
}

#endif
