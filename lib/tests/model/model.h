/* What a scenario can ask of the model. None of it orders memory, so it hides
 * no missing fence. docs/interleavings.md describes the model. */
#ifndef WEFT_MODEL_H
#define WEFT_MODEL_H

#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* How far wf_now_at_most is ahead. */
#define COARSE_CLOCK_LEAD (20 * MILLISECOND)
/* A time that the model's clock never moves on by. */
#define AGES (INT64_C(1) << 60)

/* The library's constants that differ from run to run; see tiny.h. A scenario may change them
 * before it creates a scheduler. */
extern struct model_tuning {
    int lease_steps, choices_per_turn;
    unsigned signals_to_unwatch;
    int64_t slow_step_ns, tick_ns, force_ns, spin_ns, frame_ns;
} model_tuning;

/* A number below `limit` that follows from the seed. */
int model_random(int limit);

/* Keeps the calling thread busy, away from the library. */
void model_compute(int64_t ns);

/* Marks count what has happened. Awaiting one is computing until then. */
enum mark { MARK_BEGUN, MARK_REACHED, MARK_ENDED, MARK_HELD, MARK_RELEASED, MARKS };
void model_mark(enum mark mark);
int model_marks(enum mark mark);
void model_await(enum mark mark, int count);

__attribute__((noreturn, format(printf, 1, 2))) void model_fail(const char *format, ...);

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : model_fail("%s:%d: expected %s", __FILE__, __LINE__, #condition))

#endif
