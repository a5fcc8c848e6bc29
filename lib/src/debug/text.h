/* What the trace and the dump share in writing to a user's stream. */
#ifndef WEFT_TEXT_H
#define WEFT_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* Writes any bytes as a JSON string that is also safe on a terminal. A byte
 * that is not part of valid UTF-8 becomes U+FFFD. */
void wf_text_quote(FILE *out, const char *text);

/* Returns false if any write to `out` has failed. */
static inline bool wf_text_flush(FILE *out)
{
    return fflush(out) == 0 && !ferror(out);
}

#endif
