#include "diffuse.h"

void diffuse(const struct row *row, size_t begin, size_t end)
{
    const uint8_t *grey = row->grey;
    const int16_t *above = row->errors_above;
    int16_t *errors = row->errors;
    uint8_t *bits = row->bits;
    int error = *(errors + begin - 1);

    for (size_t first = begin; first < end; first += 8) {
        size_t count = end - first < 8 ? end - first : 8;
        unsigned byte = 0;
        for (size_t x = first; x < first + count; x++) {
            int inherited = 3 * above[x + 1] + 5 * above[x] + *(above + x - 1);
            int value = grey[x] + (7 * error + inherited) / 16;
            value = value < 0 ? 0 : value;
            value = value > 255 ? 255 : value;
            /* Arithmetic, since a branch on dithered pixels cannot be predicted. */
            int white = (128 - value) >> 31;
            error = value - (white & 255);
            errors[x] = (int16_t)error;
            byte = byte << 1 | (white & 1);
        }
        bits[first / 8] = (uint8_t)(byte << (8 - count));
    }
}
