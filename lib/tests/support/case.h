/* A case is written once and run at 1, 2 and 8 workers, each time in a process
 * of its own: as a Criterion test, or, with WEFT_TEST_PLAIN, by plain_runner.c
 * where Criterion cannot go (TSan, Valgrind, a cross build).
 *
 *   CASE       on the test's thread; it starts what schedulers it needs
 *   ONE_CASE   likewise, but only once, for what has its own worker count
 *   JOB_CASE   as the root, then again as an ordinary job
 *   ANY_CASE   as those, and then on a plain thread beside a scheduler
 *   SOLO_CASE  as the root, while all other workers are held inside a job
 */
#ifndef WEFT_TESTS_CASE_H
#define WEFT_TESTS_CASE_H

#include "jobs.h"

#include <stdlib.h>
#include <string.h>

enum { RUN_BARE = 1, RUN_AS_ROOT = 2, RUN_AS_JOB = 4, RUN_ON_THREAD = 8, RUN_SOLO = 16 };

typedef struct test_case {
    const char *name;
    void (*body)(void);
    unsigned ways;
    int workers;
} test_case;

/* False if the case checked nothing. A failed check does not return. */
bool case_run(const test_case *c);

/* Ends a CASE or ONE_CASE that cannot apply here. The runner provides it. */
void skip_if(bool condition, const char *reason);

#ifdef WEFT_TEST_PLAIN

void case_register(const test_case *c);

#define CASE_AT(suite, name, label, ways, count)                                                   \
    __attribute__((constructor)) static void register_##suite##_##label(void)                      \
    {                                                                                              \
        static const test_case c = {#suite "/" #label, suite##_##name, ways, count};               \
        case_register(&c);                                                                         \
    }

#else

#include <criterion/criterion.h>

#define CASE_AT(suite, name, label, ways, count)                                                   \
    Test(suite, label, .timeout = 300)                                                             \
    {                                                                                              \
        static const test_case c = {#suite "/" #label, suite##_##name, ways, count};               \
        cr_assert(case_run(&c), "the case checked nothing");                                       \
    }

#endif

#define CASE_IN_WAYS(suite, name, ways)                                                            \
    static void suite##_##name(void);                                                              \
    CASE_AT(suite, name, name##_w1, ways, 1)                                                       \
    CASE_AT(suite, name, name##_w2, ways, 2)                                                       \
    CASE_AT(suite, name, name##_w8, ways, 8)                                                       \
    static void suite##_##name(void)

#define ONE_CASE(suite, name)                                                                      \
    static void suite##_##name(void);                                                              \
    CASE_AT(suite, name, name##_once, RUN_BARE, 2)                                                 \
    static void suite##_##name(void)

#define CASE(suite, name) CASE_IN_WAYS(suite, name, RUN_BARE)
#define JOB_CASE(suite, name) CASE_IN_WAYS(suite, name, RUN_AS_ROOT | RUN_AS_JOB)
#define ANY_CASE(suite, name) CASE_IN_WAYS(suite, name, RUN_AS_ROOT | RUN_AS_JOB | RUN_ON_THREAD)
#define SOLO_CASE(suite, name) CASE_IN_WAYS(suite, name, RUN_SOLO)

#define DEFAULTS ((weft_config){0})

/* The order in which things happened, as a string of letters. */
typedef struct diary {
    atomic_int length;
    char text[64];
} diary;

void diary_add(diary *d, char letter);

#define CHECK_DIARY(d, expected)                                                                   \
    CHECK_THAT(strcmp((d)->text, expected) == 0, "the order was %s, not %s", (d)->text, expected)

/* A job's argument: it does something with `object`, then adds its letter. */
typedef struct entry {
    diary *diary;
    char letter;
    void *object;
} entry;

/* A job that only adds its letter. */
void write_entry(void *arg);

/* Starts `fn` for each letter in turn, and lets each get as far as its wait. */
void line_up(entry *entries, const char *letters, entry model, weft_fn *fn, weft_counter *done);

/* Of a scheduler that is made for asking. */
int default_worker_count(void);

/* calloc that does not fail. */
void *allocate(size_t count, size_t size);

#endif
