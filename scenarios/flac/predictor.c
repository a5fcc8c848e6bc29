#include "predictor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "simd.h"

enum { MAX_SHIFT = 15, MAX_PRECISION = 15, LANES = 4 };

/* ---- Fixed predictors ---------------------------------------------------- */

/* The fixed predictor of order k leaves the k-th differences, so add up their sizes. */
VECTORISED static void sum_differences(const int32_t *x, unsigned count, uint64_t *totals)
{
    uint64_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0, sum4 = 0;
    for (size_t i = FIXED_MAX_ORDER; i < count; i++) {
        int32_t a = x[i] - x[i - 1], b = x[i - 1] - x[i - 2];
        int32_t c = x[i - 2] - x[i - 3], d = x[i - 3] - x[i - 4];
        sum0 += (uint32_t)abs(x[i]);
        sum1 += (uint32_t)abs(a);
        sum2 += (uint32_t)abs(a - b);
        sum3 += (uint32_t)abs((a - b) - (b - c));
        sum4 += (uint32_t)abs((a - d) - 3 * (b - c));
    }
    totals[0] = sum0;
    totals[1] = sum1;
    totals[2] = sum2;
    totals[3] = sum3;
    totals[4] = sum4;
}

void predictor_fit_fixed(struct predictor *out, const struct signal *signal)
{
    static const struct predictor fixed[FIXED_MAX_ORDER + 1] = {
        {.order = 0},
        {.order = 1, .coefficient = {1}},
        {.order = 2, .coefficient = {2, -1}},
        {.order = 3, .coefficient = {3, -3, 1}},
        {.order = 4, .coefficient = {4, -6, 4, -1}},
    };
    uint64_t totals[FIXED_MAX_ORDER + 1];
    sum_differences(signal->samples, signal->count, totals);
    unsigned best = 0;
    for (unsigned order = 1; order <= FIXED_MAX_ORDER; order++)
        if (totals[order] < totals[best])
            best = order;
    *out = fixed[best];
}

/* ---- Linear predictors --------------------------------------------------- */

/* Flat in the middle half, with a raised cosine at each end. */
void predictor_window(float *window, unsigned count)
{
    unsigned taper = count / 4;
    for (unsigned i = 0; i < count; i++)
        window[i] = 1;
    for (unsigned i = 0; i < taper; i++)
        window[i] = window[count - 1 - i] = (float)(0.5 - 0.5 * cos(M_PI * (i + 0.5) / taper));
}

/* In double precision: single loses several percent on audio with little treble. The lanes fix
 * the order of the additions, so the result does not depend on the instruction set. */
VECTORISED static void autocorrelate(const struct signal *signal, const float *window,
                                     double *correlation)
{
    typedef double lanes
        __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));
    lanes sums[LPC_MAX_ORDER + 1] = {{0}};
    double buffer[LPC_MAX_ORDER + CHUNK + LANES];
    double *x = buffer + LPC_MAX_ORDER;
    memset(buffer, 0, LPC_MAX_ORDER * sizeof *buffer);

    for (size_t start = 0; start < signal->count; start += CHUNK) {
        size_t count = signal->count - start < CHUNK ? signal->count - start : CHUNK;
        for (size_t i = 0; i < count; i++)
            x[i] = (double)signal->samples[start + i] * window[start + i];
        memset(x + count, 0, LANES * sizeof *x);
        for (size_t i = 0; i < count; i += LANES)
            for (size_t lag = 0; lag <= LPC_MAX_ORDER; lag++)
                sums[lag] += *(const lanes *)(x + i) * *(const lanes *)(x + i - lag);
        memmove(buffer, buffer + count, LPC_MAX_ORDER * sizeof *buffer);
    }
    for (size_t lag = 0; lag <= LPC_MAX_ORDER; lag++)
        correlation[lag] = (sums[lag][0] + sums[lag][1]) + (sums[lag][2] + sums[lag][3]);
}

/* The Levinson-Durbin recursion, which passes through the best predictor of every order. Keeps
 * the one that promises the fewest bits, and returns its order, or 0. A residual costs half the
 * logarithm of the error, so one more order must shrink the error by the factor `toll`. */
static unsigned solve(const double *correlation, double toll, double *best)
{
    double current[LPC_MAX_ORDER] = {0};
    double error = correlation[0], handicap = 1, best_score = INFINITY;
    unsigned best_order = 0;

    for (unsigned known = 0; known < LPC_MAX_ORDER && error > 0; known++) {
        double unexplained = correlation[known + 1];
        for (unsigned j = 0; j < known; j++)
            unexplained -= current[j] * correlation[known - j];
        double reflection = unexplained / error;
        if (fabs(reflection) >= 1)
            break; /* only rounding errors are left */

        double previous[LPC_MAX_ORDER];
        memcpy(previous, current, sizeof previous);
        for (unsigned j = 0; j < known; j++)
            current[j] -= reflection * previous[known - 1 - j];
        current[known] = reflection;
        error *= 1 - reflection * reflection;

        handicap *= toll;
        if (error * handicap < best_score) {
            best_score = error * handicap;
            best_order = known + 1;
            memcpy(best, current, sizeof current);
        }
    }
    return best_order;
}

/* Finer coefficients repay their bits only over longer blocks, or deeper samples. */
static unsigned choose_precision(const struct signal *signal)
{
    if (signal->depth > 17)
        return MAX_PRECISION;
    unsigned octaves = 31 - (unsigned)__builtin_clz(signal->count);
    return 7 + octaves / 2;
}

/* Rounds the coefficients, carrying each one's error into the next. */
static bool quantise(struct predictor *out, const double *exact, unsigned depth)
{
    double largest = 0;
    for (unsigned j = 0; j < out->order; j++)
        largest = fabs(exact[j]) > largest ? fabs(exact[j]) : largest;
    int exponent;
    frexp(largest, &exponent);
    int shift = (int)out->precision - 1 - exponent;
    if (shift < 0)
        return false;
    out->shift = shift < MAX_SHIFT ? (unsigned)shift : MAX_SHIFT;

    long limit = (1L << (out->precision - 1)) - 1;
    double carried = 0;
    int64_t gain = 0;
    for (unsigned j = 0; j < out->order; j++) {
        carried += exact[j] * (1 << out->shift);
        long rounded = lrint(carried);
        rounded = rounded > limit ? limit : rounded < -limit ? -limit : rounded;
        carried -= (double)rounded;
        out->coefficient[j] = (int32_t)rounded;
        gain += labs(rounded);
    }

    int64_t peak = INT64_C(1) << (depth - 1);
    out->wide = gain * peak > INT32_MAX;
    return (gain * peak >> out->shift) + peak < INT32_MAX;
}

bool predictor_fit_linear(struct predictor *out, const struct signal *signal, const float *window)
{
    double correlation[LPC_MAX_ORDER + 1], exact[LPC_MAX_ORDER];
    autocorrelate(signal, window, correlation);

    *out = (struct predictor){.precision = choose_precision(signal)};
    double bits_per_order = out->precision + signal->depth / 2.0;
    out->order = solve(correlation, exp2(2 * bits_per_order / signal->count), exact);
    return out->order > 0 && quantise(out, exact, signal->depth);
}

/* ---- Residuals ----------------------------------------------------------- */

static inline uint32_t fold(int32_t residual)
{
    return (uint32_t)residual << 1 ^ (uint32_t)(residual >> 31);
}

SPECIALISED void residuals_of_order(const struct predictor *predictor, size_t order,
                                    const int32_t *x, size_t count, uint32_t *restrict folded)
{
    struct predictor p = *predictor;
    if (p.wide) {
        for (size_t i = 0; i < count; i++) {
            int64_t sum = 0;
            for (size_t j = 0; j < order; j++)
                sum += (int64_t)p.coefficient[j] * *(x + i - 1 - j);
            folded[i] = fold(x[i] - (int32_t)(sum >> p.shift));
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        int32_t sum = 0;
        for (size_t j = 0; j < order; j++)
            sum += p.coefficient[j] * *(x + i - 1 - j);
        folded[i] = fold(x[i] - (sum >> p.shift));
    }
}

VECTORISED static void residuals(const struct predictor *predictor, const int32_t *samples,
                                 unsigned count, uint32_t *folded)
{
#define ORDER(n)                                                                                   \
    case n:                                                                                        \
        residuals_of_order(predictor, n, samples, count, folded);                                  \
        break
    switch (predictor->order) {
        ORDER(0);
        ORDER(1);
        ORDER(2);
        ORDER(3);
        ORDER(4);
        ORDER(5);
        ORDER(6);
        ORDER(7);
        ORDER(LPC_MAX_ORDER);
    }
#undef ORDER
}

/* Compilers disagree on how other files call a function that has several versions. */
void predictor_residuals(const struct predictor *predictor, const int32_t *samples, unsigned count,
                         uint32_t *folded)
{
    residuals(predictor, samples, count, folded);
}
