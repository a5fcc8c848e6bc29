/* A random program is a tree of scenes. A scene makes its own objects and a cast
 * of actors (jobs of any priority and flag, or plain threads) that is sure to
 * finish if the library is right; between their steps actors digress, into
 * smaller scenes too. The seed fixes the tree, and the machine the interleaving.
 *
 * What an object should order is kept in plain variables, so that TSan checks
 * the ordering, and every object is freed as early as weft.h allows. */
#ifndef WEFT_TESTS_PROGRAM_H
#define WEFT_TESTS_PROGRAM_H

#include "jobs.h"

typedef struct actor {
    uint64_t random;
    /* Bounds the number of actors below this one. */
    int budget;
    /* Its number among the cast. */
    int seat;
    int cast_size;
    void *scene;
    void (*role)(struct actor *);
    weft_job job;
    int runs;
} actor;

enum { MAX_CAST = 12 };

/* Main-thread jobs would wait for ever between runs. */
extern bool main_thread_is_serving;
extern atomic_ullong jobs_started;
/* Joins and submitted loops, each of which may add one job to the statistics. */
extern atomic_ullong forks;

uint64_t next_random(actor *a);
/* A number in [0, count). */
int pick(actor *a, int count);
/* Short, past or distant for the first few tries, then WEFT_FOREVER: a job that
 * kept trying without waiting could shut out one of lower priority. */
int64_t pick_deadline(actor *a, int tries);
weft_priority pick_priority(actor *a);

/* Runs `role` in `cast_size` actors, and returns when each has run, once. */
void perform(actor *director, int cast_size, void (*role)(actor *), void *scene);
void digress(actor *a);
void play_a_scene(actor *director);

#endif
