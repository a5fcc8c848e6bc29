/* Jobs that keep starting, waiting in several ways and ending, until they are stopped. */
#ifndef WEFT_TESTS_TRAFFIC_H
#define WEFT_TESTS_TRAFFIC_H

#include <stdatomic.h>
#include <weft.h>

/* Keeps the frame of a function whose last statement is a call. */
#define KEEP_FRAME() __asm__ volatile("")

/* Zeroed before use. The jobs are named "lane" and "errand", and their
 * functions traffic_lane and traffic_errand. */
typedef struct traffic {
    atomic_int rounds;
    atomic_bool stop;
    weft_mutex mutex;
    weft_counter lanes;
} traffic;

void traffic_start(traffic *t, weft_scheduler *s);
/* Returns once the jobs have done some more. */
void traffic_await_progress(traffic *t);
void traffic_stop(traffic *t);

#endif
