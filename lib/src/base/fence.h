/* The heavy side of a pair of fences whose other side is fence_light. */
#ifndef WEFT_FENCE_H
#define WEFT_FENCE_H

#include <stdbool.h>

/* Whether the system has a heavy fence. If not, what would rely on one must use full fences. */
bool wf_has_heavy_fence(void);

/* Turns each thread's light fences into full ones, as of now. It interrupts every core that runs
 * the process. Where the system refuses, it waits until all earlier stores must have been seen. */
void wf_fence_all(void);

#endif
