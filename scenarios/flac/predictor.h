/* Finds predictors for a block of samples, and computes what they leave over. */
#ifndef FLAC_PREDICTOR_H
#define FLAC_PREDICTOR_H

#include <stdbool.h>
#include <stdint.h>

enum { FIXED_MAX_ORDER = 4, LPC_MAX_ORDER = 8 };

/* One channel of one block. */
struct signal {
    const int32_t *samples;
    unsigned count;
    unsigned depth; /* each sample fits this many bits, at most 25 */
};

/* Predicts a sample as the sum of coefficient[j] times the sample j + 1 before it, shifted right.
 * The format's fixed predictors are the special case with binomial coefficients. */
struct predictor {
    unsigned order;
    unsigned precision; /* bits of a stored coefficient; 0 for a fixed predictor */
    unsigned shift;
    bool wide; /* the sum may need more than 32 bits */
    int32_t coefficient[LPC_MAX_ORDER];
};

/* Fills in the weights that predictor_fit_linear wants for blocks of `count` samples. */
void predictor_window(float *window, unsigned count);

/* The best fixed predictor. The signal is longer than FIXED_MAX_ORDER. */
void predictor_fit_fixed(struct predictor *out, const struct signal *signal);

/* The best linear predictor, or false if there is none whose residuals are sure to fit the
 * format. The signal is longer than LPC_MAX_ORDER. */
bool predictor_fit_linear(struct predictor *out, const struct signal *signal, const float *window);

/* The residuals of `count` samples, folded to unsigned as the Rice code wants them. The `order`
 * samples before `samples` must exist. */
void predictor_residuals(const struct predictor *predictor, const int32_t *samples, unsigned count,
                         uint32_t *folded);

#endif
