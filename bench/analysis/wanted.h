/* Where further samples would decide something. The sampling loop asks between its passes, and
 * takes them while the machine is in the leading latency state. */
#ifndef BENCH_ANALYSIS_WANTED_H
#define BENCH_ANALYSIS_WANTED_H

#include "analysis/wishes.h"

/* For the first of the results' states. The wishes stay valid while samples are added. */
wishes *wishes_make(const results *r);
void wishes_free(wishes *w);

#endif
