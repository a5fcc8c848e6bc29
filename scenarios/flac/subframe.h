/* One channel of one frame: how to code it, and its bits (RFC 9639, section 9.2). */
#ifndef FLAC_SUBFRAME_H
#define FLAC_SUBFRAME_H

#include <stddef.h>

#include "predictor.h"

enum { MAX_PARTITION_ORDER = 6, MAX_PARTITIONS = 1 << MAX_PARTITION_ORDER };

enum subframe_kind { SUBFRAME_CONSTANT, SUBFRAME_VERBATIM, SUBFRAME_PREDICTED };

struct rice_plan {
    unsigned order;          /* there are 2^order partitions */
    unsigned parameter_bits; /* 4 or 5 */
    uint8_t parameter[MAX_PARTITIONS];
};

struct subframe {
    struct signal signal; /* without its wasted bits */
    unsigned wasted;      /* low bits that are zero in every sample */
    enum subframe_kind kind;
    uint64_t estimated_bits;
    struct predictor predictor;
    struct rice_plan rice;
};

/* Chooses the cheapest coding. Shifts the wasted bits out of `samples`, which must then stay as
 * they are until the subframe is packed. `window` is predictor_window's for `count`. */
void subframe_analyse(struct subframe *out, int32_t *samples, unsigned count, unsigned depth,
                      const float *window);

/* The bytes that subframe_pack may touch. */
size_t subframe_capacity(unsigned count, unsigned depth);

/* Returns the number of bits written. */
size_t subframe_pack(const struct subframe *subframe, uint8_t *bytes);

#endif
