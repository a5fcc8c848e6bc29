/* The mutex and the condition variable. */
#include "case.h"

typedef struct guarded {
    weft_mutex mutex;
    weft_cond changed;
    int value;
    int waiting;
} guarded;

static void add_under_lock(void *arg)
{
    guarded *g = arg;
    for (int i = 0; i < scaled(1000); i++) {
        if (i % 7 == 0)
            CHECK_OK(weft_mutex_lock_until(&g->mutex, weft_now() + HOUR));
        else if (i % 7 != 1 || weft_mutex_trylock(&g->mutex) != 0)
            weft_mutex_lock(&g->mutex);
        int before = g->value;
        if (i % 16 == 0 && weft_current())
            weft_yield();
        g->value = before + 1;
        weft_mutex_unlock(&g->mutex);
    }
}

ANY_CASE(mutex, excludes_jobs_and_threads_over_waits)
{
    guarded g = {0};
    weft_counter done = {0};
    pthread_t thread = start_thread(add_under_lock, &g);
    spawn_many(10, add_under_lock, &g, &done);
    add_under_lock(&g);
    weft_wait(&done, 0);
    join_thread(thread);
    CHECK_EQ(g.value, 12 * scaled(1000));
}

static void fail_to_lock(void *mutex)
{
    CHECK_EQ(weft_mutex_trylock(mutex), -EBUSY);
    CHECK_EQ(weft_mutex_lock_until(mutex, 0), -ETIMEDOUT);
    int64_t deadline = weft_now() + MILLISECOND;
    CHECK_EQ(weft_mutex_lock_until(mutex, deadline), -ETIMEDOUT);
    CHECK_LE(deadline, weft_now());
}

ANY_CASE(mutex, tries_and_time_outs_take_nothing)
{
    weft_mutex m = {0};
    CHECK_OK(weft_mutex_trylock(&m));
    CHECK_EQ(weft_mutex_trylock(&m), -EBUSY);
    run_many(3, fail_to_lock, &m);
    join_thread(start_thread(fail_to_lock, &m));
    weft_mutex_unlock(&m);
    CHECK_OK(weft_mutex_lock_until(&m, 0));
    weft_mutex_unlock(&m);
}

static void hold_over_migration(void *mutex)
{
    weft_mutex_lock(mutex);
    migrate(fail_to_lock, mutex);
    weft_mutex_unlock(mutex);
}

CASE(mutex, stays_with_its_job_on_another_worker)
{
    run_job(DEFAULTS, hold_over_migration, &(weft_mutex){0});
}

static void count_in_turn(void *arg)
{
    guarded *g = arg;
    weft_mutex_lock(&g->mutex);
    int seat = g->waiting++;
    for (int round = 0; round < scaled(200); round++) {
        while (g->value % 5 != seat)
            weft_cond_wait(&g->changed, &g->mutex);
        g->value++;
        weft_cond_broadcast(&g->changed);
    }
    weft_mutex_unlock(&g->mutex);
}

ANY_CASE(cond, passes_turns_among_jobs_and_threads)
{
    guarded g = {0};
    weft_counter done = {0};
    pthread_t thread = start_thread(count_in_turn, &g);
    spawn_many(3, count_in_turn, &g, &done);
    count_in_turn(&g);
    weft_wait(&done, 0);
    join_thread(thread);
    CHECK_EQ(g.value, 5 * scaled(200));
}

static void consume(void *arg)
{
    guarded *g = arg;
    for (int i = 0; i < scaled(500); i++) {
        weft_mutex_lock(&g->mutex);
        while (g->value == 0)
            CHECK_OK(weft_cond_wait_until(&g->changed, &g->mutex, WEFT_FOREVER));
        g->value--;
        weft_mutex_unlock(&g->mutex);
    }
}

ANY_CASE(cond, a_signal_after_the_unlock_is_not_lost)
{
    guarded g = {0};
    weft_counter done = {0};
    spawn_many(4, consume, &g, &done);
    for (int i = 0; i < 4 * scaled(500); i++) {
        weft_mutex_lock(&g.mutex);
        g.value++;
        weft_mutex_unlock(&g.mutex);
        weft_cond_signal(&g.changed);
    }
    weft_wait(&done, 0);
    CHECK_EQ(g.value, 0);
}

static void await_one_signal(void *arg)
{
    guarded *g = ((entry *)arg)->object;
    weft_mutex_lock(&g->mutex);
    weft_cond_wait(&g->changed, &g->mutex);
    write_entry(arg);
    weft_mutex_unlock(&g->mutex);
}

SOLO_CASE(cond, signal_wakes_the_oldest_and_broadcast_the_rest)
{
    guarded g = {0};
    diary woken = {0};
    weft_counter done = {0};
    entry entries[5];
    line_up(entries, "abxxx", (entry){.diary = &woken, .object = &g}, await_one_signal, &done);
    for (int left = 4; left >= 3; left--) {
        weft_cond_signal(&g.changed);
        weft_wait(&done, left);
        weft_yield();
    }
    CHECK_DIARY(&woken, "ab");
    weft_cond_broadcast(&g.changed);
    weft_wait(&done, 0);
    CHECK_DIARY(&woken, "abxxx");
}

ANY_CASE(cond, keeps_no_signal_and_times_out_holding_the_mutex)
{
    guarded g = {0};
    weft_cond_signal(&g.changed);
    weft_cond_broadcast(&g.changed);
    weft_mutex_lock(&g.mutex);
    CHECK_EQ(weft_cond_wait_until(&g.changed, &g.mutex, 0), -ETIMEDOUT);
    int64_t deadline = weft_now() + MILLISECOND;
    CHECK_EQ(weft_cond_wait_until(&g.changed, &g.mutex, deadline), -ETIMEDOUT);
    CHECK_LE(deadline, weft_now());
    run_many(1, fail_to_lock, &g.mutex);
    weft_mutex_unlock(&g.mutex);
}

static void hold_past_the_deadline(void *arg)
{
    guarded *g = arg;
    weft_mutex_lock(&g->mutex);
    g->value = 1;
    weft_sleep(3 * MILLISECOND);
    g->value = 2;
    weft_mutex_unlock(&g->mutex);
}

ANY_CASE(cond, a_time_out_waits_for_the_mutex)
{
    guarded g = {0};
    weft_counter done = {0};
    weft_mutex_lock(&g.mutex);
    spawn(hold_past_the_deadline, &g, &done);
    while (g.value == 0)
        CHECK_EQ(weft_cond_wait_until(&g.changed, &g.mutex, weft_now() + MILLISECOND), -ETIMEDOUT);
    CHECK_EQ(g.value, 2);
    weft_mutex_unlock(&g.mutex);
    weft_wait(&done, 0);
}

static void tick_behind_time(void *arg)
{
    guarded *g = arg;
    weft_mutex_lock(&g->mutex);
    g->value = 1;
    weft_cond_signal(&g->changed);
    while (g->value == 1)
        CHECK_EQ(weft_cond_wait_until(&g->changed, &g->mutex, weft_now() - 1), -ETIMEDOUT);
    weft_mutex_unlock(&g->mutex);
}

static void stop_the_ticks(void *arg)
{
    guarded *g = arg;
    weft_mutex_lock(&g->mutex);
    while (g->value == 0)
        weft_cond_wait(&g->changed, &g->mutex);
    g->value = 2;
    weft_mutex_unlock(&g->mutex);
}

ANY_CASE(cond, lets_go_of_the_mutex_though_the_deadline_has_passed)
{
    weft_fn *const parts[] = {tick_behind_time, stop_the_ticks};
    for (int own = 0; own < 2; own++) {
        guarded g = {0};
        weft_counter done = {0};
        spawn(parts[1 - own], &g, &done);
        parts[own](&g);
        weft_wait(&done, 0);
        CHECK_EQ(g.value, 2);
    }
}

typedef struct lazy {
    weft_once once;
    int loads;
} lazy;

static void load_slowly(void *arg)
{
    weft_sleep(MILLISECOND);
    CHECK_OK(weft_blocking(do_nothing, NULL));
    ((lazy *)arg)->loads++;
}

static void use_lazily(void *arg)
{
    lazy *l = arg;
    weft_call_once(&l->once, load_slowly, l);
    CHECK_EQ(l->loads, 1);
}

ANY_CASE(once, runs_a_function_that_waits_once_and_before_anyone_goes_on)
{
    lazy l = {0};
    weft_counter done = {0};
    spawn_many(50, use_lazily, &l, &done);
    pthread_t thread = start_thread(use_lazily, &l);
    use_lazily(&l);
    weft_wait(&done, 0);
    join_thread(thread);
    use_lazily(&l);
}
