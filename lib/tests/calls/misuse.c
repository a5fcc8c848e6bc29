/* Misuse aborts with a message that names the call. */
#include "case.h"

#include <ctype.h>
#include <signal.h>

static void call(void *body)
{
    (*(void (**)(void))body)();
}

static void call_in_job(void *body)
{
    run_job(DEFAULTS, call, body);
}

static void call_beside_scheduler(void *body)
{
    start_scheduler(DEFAULTS);
    call(body);
}

/* As a whole word: weft_kick_batch does not name weft_kick. */
static bool names(const char *message, const char *name)
{
    for (const char *at = message; (at = strstr(at, name)); at++) {
        char next = at[strlen(name)];
        if (next != '_' && !isalnum((unsigned char)next))
            return true;
    }
    return false;
}

static void check_aborts(weft_fn *where, void (*body)(void), const char *name)
{
    child_result child = run_in_child(where, &body);
    CHECK_THAT(child.signal == SIGABRT && names(child.errors, name) &&
                   !strstr(child.errors, "check failed"),
               "wanted an abort that names %s %s; got status %d, signal %d: %s", name,
               where == call_in_job ? "in a job" : "on a thread", child.exit_code, child.signal,
               child.errors);
}

enum { IN_JOB = 1, ON_THREAD = 2, ANYWHERE = IN_JOB | ON_THREAD };

#define MISUSE(name, what, where)                                                                  \
    static void name##_##what(void);                                                               \
    CASE(misuse, name##_##what)                                                                    \
    {                                                                                              \
        if (IN_JOB & (where))                                                                      \
            check_aborts(call_in_job, name##_##what, #name);                                       \
        if (ON_THREAD & (where))                                                                   \
            check_aborts(call_beside_scheduler, name##_##what, #name);                             \
    }                                                                                              \
    static void name##_##what(void)

static const weft_job good_job = {.fn = do_nothing};
static const weft_local key;
static weft_counter counter;
static weft_mutex mutex;
static weft_cond cond;

static void empty_range(size_t begin, size_t end, void *arg)
{
    (void)begin, (void)end, (void)arg;
}

MISUSE(weft_kick, outside_a_job, ON_THREAD)
{
    weft_kick(&good_job, NULL);
}

MISUSE(weft_kick, without_a_function, IN_JOB)
{
    weft_kick(&(weft_job){0}, NULL);
}

MISUSE(weft_kick, with_an_unknown_priority, IN_JOB)
{
    weft_kick(&(weft_job){.fn = do_nothing, .priority = (weft_priority)2}, NULL);
}

MISUSE(weft_kick, with_an_unknown_flag, IN_JOB)
{
    weft_kick(&(weft_job){.fn = do_nothing, .flags = 8}, NULL);
}

MISUSE(weft_kick, onto_a_full_counter, IN_JOB)
{
    weft_counter_add(&counter, INT64_MAX);
    weft_kick(&good_job, &counter);
}

MISUSE(weft_kick_after, outside_a_job, ON_THREAD)
{
    weft_kick_after(&counter, &good_job, NULL);
}

MISUSE(weft_kick_after, without_a_function, IN_JOB)
{
    weft_kick_after(&counter, &(weft_job){0}, NULL);
}

MISUSE(weft_kick_after, its_own_counter, IN_JOB)
{
    weft_kick_after(&counter, &good_job, &counter);
}

MISUSE(weft_join, outside_a_job, ON_THREAD)
{
    weft_join(do_nothing, NULL, do_nothing, NULL);
}

MISUSE(weft_join, without_a_function, IN_JOB)
{
    weft_join(do_nothing, NULL, NULL, NULL);
}

MISUSE(weft_progress_set, lower_than_before, ANYWHERE)
{
    weft_progress progress = {0};
    weft_progress_set(&progress, 2);
    weft_progress_set(&progress, 1);
}

MISUSE(weft_kick_batch, outside_a_job, ON_THREAD)
{
    weft_kick_batch(&good_job, 1, NULL);
}

MISUSE(weft_kick_batch, with_one_bad_job, IN_JOB)
{
    weft_kick_batch((weft_job[]){good_job, good_job, {0}}, 3, NULL);
}

MISUSE(weft_kick_batch, without_an_array, IN_JOB)
{
    weft_kick_batch(NULL, 1, NULL);
}

MISUSE(weft_blocking, without_a_function, ANYWHERE)
{
    weft_blocking(NULL, NULL);
}

MISUSE(weft_call_once, without_a_function, ANYWHERE)
{
    weft_once once = {0};
    weft_call_once(&once, NULL, NULL);
}

#if SIZE_MAX > INT64_MAX
MISUSE(weft_for, with_more_ranges_than_a_counter_holds, IN_JOB)
{
    weft_for(SIZE_MAX, 1, WEFT_PRIORITY_NORMAL, empty_range, NULL);
}
#endif

MISUSE(weft_for, outside_a_job, ON_THREAD)
{
    weft_for(1, 1, WEFT_PRIORITY_NORMAL, empty_range, NULL);
}

MISUSE(weft_for, without_a_function, IN_JOB)
{
    weft_for(1, 1, WEFT_PRIORITY_NORMAL, NULL, NULL);
}

MISUSE(weft_for, with_an_unknown_priority, IN_JOB)
{
    weft_for(1, 1, (weft_priority)-2, empty_range, NULL);
}

MISUSE(weft_yield, outside_a_job, ON_THREAD)
{
    weft_yield();
}

MISUSE(weft_local_set, outside_a_job, ON_THREAD)
{
    weft_local_set(&key, &counter);
}

MISUSE(weft_local_get, outside_a_job, ON_THREAD)
{
    weft_local_get(&key);
}

MISUSE(weft_run, inside_a_job, IN_JOB)
{
    weft_run(scheduler, do_nothing, NULL);
}

MISUSE(weft_destroy, inside_a_job, IN_JOB)
{
    weft_destroy(scheduler);
}

static void destroy_scheduler(void *unused)
{
    (void)unused;
    weft_destroy(scheduler);
}

MISUSE(weft_destroy, during_a_run, IN_JOB)
{
    join_thread(start_thread(destroy_scheduler, NULL));
}

#ifdef __GLIBC__ /* elsewhere a thread ends without unwinding */
static void exit_thread(void)
{
    pthread_exit(NULL);
}

CASE(misuse, pthread_exit_from_a_job)
{
    skip_if(UNDER_TSAN, "TSan stops the program before the library can");
    check_aborts(call_in_job, exit_thread, "pthread_exit");
}
#endif

MISUSE(weft_counter_add, past_the_largest_count, ANYWHERE)
{
    weft_counter_add(&counter, INT64_MAX);
    weft_counter_add(&counter, 1);
}

MISUSE(weft_counter_add, past_the_smallest_count, ANYWHERE)
{
    weft_counter_add(&counter, -2);
    weft_counter_add(&counter, -INT64_MAX);
}

MISUSE(weft_mutex_lock, twice, ANYWHERE)
{
    weft_mutex_lock(&mutex);
    weft_mutex_lock(&mutex);
}

MISUSE(weft_mutex_lock_until, twice, ANYWHERE)
{
    weft_mutex_lock(&mutex);
    weft_mutex_lock_until(&mutex, weft_now() + HOUR);
}

MISUSE(weft_mutex_unlock, when_free, ANYWHERE)
{
    weft_mutex_unlock(&mutex);
}

static void unlock(void *m)
{
    weft_mutex_unlock(m);
}

MISUSE(weft_mutex_unlock, by_a_child_job, ANYWHERE)
{
    weft_mutex_lock(&mutex);
    run_many(1, unlock, &mutex);
}

MISUSE(weft_mutex_unlock, by_another_thread, ANYWHERE)
{
    weft_mutex_lock(&mutex);
    join_thread(start_thread(unlock, &mutex));
}

MISUSE(weft_cond_wait, without_the_mutex, ANYWHERE)
{
    weft_cond_wait(&cond, &mutex);
}

MISUSE(weft_cond_wait_until, without_the_mutex, ANYWHERE)
{
    weft_cond_wait_until(&cond, &mutex, 0);
}

MISUSE(weft_semaphore_release, a_negative_count, ANYWHERE)
{
    weft_semaphore_release(&(weft_semaphore){0}, -1);
}

MISUSE(weft_semaphore_release, past_the_largest_count, ANYWHERE)
{
    weft_semaphore s = {0};
    weft_semaphore_release(&s, INT64_MAX);
    weft_semaphore_release(&s, 1);
}

MISUSE(weft_barrier_wait, without_init, ANYWHERE)
{
    weft_barrier_wait(&(weft_barrier){0});
}

static void receive(void *channel)
{
    char item;
    weft_channel_receive(channel, &item);
}

MISUSE(weft_channel_destroy, with_a_waiter, IN_JOB)
{
    held_workers others;
    hold_other_workers(&others);
    weft_channel *c = NULL;
    CHECK_OK(weft_channel_create(&c, 1, 1));
    spawn_until_it_waits((weft_job){.fn = receive, .arg = c}, NULL);
    weft_channel_destroy(c);
}

MISUSE(weft_scratch, with_both_arenas, ANYWHERE)
{
    weft_arena *both[2] = {weft_scratch(NULL, 0)};
    both[1] = weft_scratch(both, 1);
    weft_scratch(both, 2);
}

MISUSE(weft_arena_alloc, with_an_odd_alignment, ANYWHERE)
{
    weft_arena_alloc(weft_scratch(NULL, 0), 8, 24);
}

MISUSE(weft_arena_rewind, forwards, ANYWHERE)
{
    weft_arena *a = weft_scratch(NULL, 0);
    weft_arena_rewind(a, weft_arena_mark(a) + 1);
}
