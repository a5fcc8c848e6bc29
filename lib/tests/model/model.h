/* What a scenario can ask of the model. None of it orders memory, so it hides
 * no missing fence. docs/interleavings.md describes the model. */
#ifndef WEFT_MODEL_H
#define WEFT_MODEL_H

#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* A number below `limit` that follows from the seed. */
int model_random(int limit);

/* Keeps the calling thread busy, away from the library. */
void model_compute(int64_t ns);

/* Marks count what has happened. Awaiting one is computing until then. */
enum mark { MARK_BEGUN, MARK_REACHED, MARK_ENDED, MARKS };
void model_mark(enum mark mark);
int model_marks(enum mark mark);
void model_await(enum mark mark, int count);

__attribute__((noreturn, format(printf, 1, 2))) void model_fail(const char *format, ...);

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : model_fail("%s:%d: expected %s", __FILE__, __LINE__, #condition))

#endif
