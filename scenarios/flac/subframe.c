#include "subframe.h"

#include "bits.h"
#include "simd.h"

enum {
    MIN_PARTITION = 32, /* samples; above any predictor's order, as the format requires */
    MAX_NARROW_PARAMETER = 14,
    MAX_PARAMETER = 30,
    TYPE_CONSTANT = 0,
    TYPE_VERBATIM = 1,
    TYPE_FIXED = 8,   /* plus the order */
    TYPE_LINEAR = 31, /* plus the order */
};

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* ---- Choosing Rice parameters -------------------------------------------- */

/* The size of `count` codes whose values add up to `sum`. Dropping the low bits takes about half
 * a unit off each value, so the true size is at most half a bit a code more. */
static uint64_t rice_bits(uint64_t sum, unsigned count, unsigned parameter)
{
    uint64_t dropped = (((uint64_t)count << parameter) - count) / 2;
    uint64_t unary = sum > dropped ? (sum - dropped) >> parameter : 0;
    return (uint64_t)count * (parameter + 1) + unary;
}

/* One more low bit costs `count` bits and halves the unary part, so it pays until the mean, with
 * a half added, is no more than 2^(parameter + 1). */
static unsigned rice_parameter(uint64_t sum, unsigned count)
{
    uint64_t padded = sum + count / 2;
    int parameter = __builtin_clzll(count) - __builtin_clzll(padded | 1) - 1;
    if (parameter < 0)
        return 0;
    parameter += padded > (uint64_t)count << (parameter + 1);
    return smaller((unsigned)parameter, MAX_PARAMETER);
}

/* Adds up the folded residuals of each partition of `size` samples. */
VECTORISED static void sum_partitions(const struct signal *signal,
                                      const struct predictor *predictor, unsigned size,
                                      uint64_t *sums)
{
    uint32_t folded[CHUNK];
    unsigned left = size - predictor->order;
    uint64_t sum = 0;
    for (unsigned start = predictor->order; start < signal->count; start += CHUNK) {
        unsigned count = smaller(signal->count - start, CHUNK);
        predictor_residuals(predictor, signal->samples + start, count, folded);
        for (const uint32_t *next = folded; count > 0;) {
            unsigned run = smaller(left, count);
            for (size_t i = 0; i < run; i++)
                sum += next[i];
            next += run;
            count -= run;
            left -= run;
            if (left == 0) {
                *sums++ = sum;
                sum = 0;
                left = size;
            }
        }
    }
}

/* Fills in the parameters for plan->order, and returns the size of the coded residual. */
static uint64_t plan_partitions(struct rice_plan *plan, const uint64_t *sums, unsigned block,
                                unsigned warm_up)
{
    unsigned partitions = 1U << plan->order;
    uint64_t bits = 2 + 4;
    plan->parameter_bits = 4;
    for (unsigned i = 0; i < partitions; i++) {
        unsigned count = (block >> plan->order) - (i == 0 ? warm_up : 0);
        unsigned parameter = rice_parameter(sums[i], count);
        bits += rice_bits(sums[i], count, parameter);
        plan->parameter[i] = (uint8_t)parameter;
        if (parameter > MAX_NARROW_PARAMETER)
            plan->parameter_bits = 5;
    }
    return bits + partitions * plan->parameter_bits;
}

/* Tries `predictor` with every partition order, and keeps what beats the best coding so far. */
static void consider(struct subframe *best, const struct predictor *predictor)
{
    const struct signal *signal = &best->signal;
    struct rice_plan plan = {.order = smaller(__builtin_ctz(signal->count), MAX_PARTITION_ORDER)};
    while (plan.order > 0 && signal->count >> plan.order < MIN_PARTITION)
        plan.order--;
    uint64_t sums[MAX_PARTITIONS] = {0};
    sum_partitions(signal, predictor, signal->count >> plan.order, sums);

    uint64_t preamble = predictor->order * (signal->depth + predictor->precision) +
                        (predictor->precision > 0 ? 4 + 5 : 0);
    for (;; plan.order--) {
        uint64_t bits = preamble + plan_partitions(&plan, sums, signal->count, predictor->order);
        if (bits < best->estimated_bits) {
            best->kind = SUBFRAME_PREDICTED;
            best->estimated_bits = bits;
            best->predictor = *predictor;
            best->rice = plan;
        }
        if (plan.order == 0)
            return;
        for (size_t i = 0; i < 1U << (plan.order - 1); i++)
            sums[i] = sums[2 * i] + sums[2 * i + 1];
    }
}

/* ---- Choosing a subframe ------------------------------------------------- */

/* The bits in which some sample differs from the first. */
VECTORISED static uint32_t varying_bits(const int32_t *samples, size_t count)
{
    uint32_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= (uint32_t)(samples[i] ^ samples[0]);
    return varying;
}

void subframe_analyse(struct subframe *out, int32_t *samples, unsigned count, unsigned depth,
                      const float *window)
{
    uint32_t varying = varying_bits(samples, count);
    unsigned wasted = varying ? (unsigned)__builtin_ctz(varying | (uint32_t)samples[0]) : 0;
    if (wasted > 0)
        for (size_t i = 0; i < count; i++)
            samples[i] >>= wasted;
    out->wasted = wasted;
    out->signal = (struct signal){.samples = samples, .count = count, .depth = depth - wasted};

    if (!varying) {
        out->kind = SUBFRAME_CONSTANT;
        out->estimated_bits = depth;
        return;
    }
    out->kind = SUBFRAME_VERBATIM;
    out->estimated_bits = (uint64_t)count * out->signal.depth;

    struct predictor predictor;
    if (count > LPC_MAX_ORDER && predictor_fit_linear(&predictor, &out->signal, window))
        consider(out, &predictor);
    if (count > FIXED_MAX_ORDER) {
        predictor_fit_fixed(&predictor, &out->signal);
        consider(out, &predictor);
    }
}

/* ---- Packing ------------------------------------------------------------- */

/* A predictor is chosen only if it is estimated to beat verbatim samples, and rice_bits is low by
 * less than a bit a sample. */
size_t subframe_capacity(unsigned count, unsigned depth)
{
    size_t header_bits = 8 + depth;
    return (header_bits + (size_t)count * (depth + 1)) / 8 + 1 + BITS_SLACK;
}

static void put_header(struct bits *out, unsigned type, unsigned wasted)
{
    bits_put(out, type << 1 | (wasted > 0), 8);
    if (wasted > 0)
        bits_put(out, 1, wasted);
}

static void put_samples(struct bits *out, const struct signal *signal, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        bits_put_signed(out, signal->samples[i], signal->depth);
}

/* A code is value >> parameter zeros, a one, and the value's low bits. */
static void put_rice_codes(struct bits *stream, const uint32_t *folded, unsigned count,
                           unsigned parameter)
{
    struct bits out = *stream; /* a copy can stay in registers */
    uint32_t stop = 1U << parameter;
    for (unsigned i = 0; i < count; i++) {
        uint32_t width = (folded[i] >> parameter) + 1 + parameter;
        while (__builtin_expect(width > BITS_MAX_WIDTH, 0)) {
            bits_put(&out, 0, BITS_MAX_WIDTH - MAX_PARAMETER);
            width -= BITS_MAX_WIDTH - MAX_PARAMETER;
        }
        bits_put(&out, stop | (folded[i] & (stop - 1)), width);
    }
    *stream = out;
}

static void put_residual(struct bits *out, const struct subframe *subframe)
{
    const struct rice_plan *rice = &subframe->rice;
    bits_put(out, rice->parameter_bits - 4, 2);
    bits_put(out, rice->order, 4);

    uint32_t folded[CHUNK];
    unsigned next = subframe->predictor.order;
    for (unsigned i = 0; i < 1U << rice->order; i++) {
        bits_put(out, rice->parameter[i], rice->parameter_bits);
        unsigned end = (i + 1) * (subframe->signal.count >> rice->order);
        while (next < end) {
            unsigned count = smaller(end - next, CHUNK);
            predictor_residuals(&subframe->predictor, subframe->signal.samples + next, count,
                                folded);
            put_rice_codes(out, folded, count, rice->parameter[i]);
            next += count;
        }
    }
}

static void put_predicted(struct bits *out, const struct subframe *subframe)
{
    const struct predictor *predictor = &subframe->predictor;
    bool linear = predictor->precision > 0;
    put_header(out, (linear ? TYPE_LINEAR : TYPE_FIXED) + predictor->order, subframe->wasted);
    put_samples(out, &subframe->signal, predictor->order);
    if (linear) {
        bits_put(out, predictor->precision - 1, 4);
        bits_put(out, predictor->shift, 5);
        for (unsigned j = 0; j < predictor->order; j++)
            bits_put_signed(out, predictor->coefficient[j], predictor->precision);
    }
    put_residual(out, subframe);
}

size_t subframe_pack(const struct subframe *subframe, uint8_t *bytes)
{
    struct bits out = bits_at(bytes);
    switch (subframe->kind) {
    case SUBFRAME_CONSTANT:
        put_header(&out, TYPE_CONSTANT, subframe->wasted);
        put_samples(&out, &subframe->signal, 1);
        break;
    case SUBFRAME_VERBATIM:
        put_header(&out, TYPE_VERBATIM, subframe->wasted);
        put_samples(&out, &subframe->signal, subframe->signal.count);
        break;
    case SUBFRAME_PREDICTED:
        put_predicted(&out, subframe);
        break;
    }
    return bits_written(&out, bytes);
}
