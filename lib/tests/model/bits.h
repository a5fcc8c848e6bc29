/* The values of atomic objects of any size. */
#ifndef WEFT_MODEL_BITS_H
#define WEFT_MODEL_BITS_H

#include "atomics.h"

static inline uint64_t read_bits(const void *p, size_t size)
{
    return size == 1   ? *(const uint8_t *)p
           : size == 2 ? *(const uint16_t *)p
           : size == 4 ? *(const uint32_t *)p
                       : *(const uint64_t *)p;
}

static inline void write_bits(void *p, size_t size, uint64_t bits)
{
    if (size == 1)
        *(uint8_t *)p = (uint8_t)bits;
    else if (size == 2)
        *(uint16_t *)p = (uint16_t)bits;
    else if (size == 4)
        *(uint32_t *)p = (uint32_t)bits;
    else
        *(uint64_t *)p = bits;
}

static inline bool same_bits(uint64_t one, uint64_t other, size_t size)
{
    return (one ^ other) << (64 - 8 * size) == 0;
}

static inline uint64_t updated(uint64_t old, enum model_update how, uint64_t operand)
{
    const uint64_t results[] = {operand, old + operand, old | operand, old & operand};
    return results[how];
}

#endif
