/* Scratch arenas and job-local storage. */
#include "case.h"

static weft_arena *any_arena(void)
{
    weft_arena *a = weft_scratch(NULL, 0);
    CHECK(a != NULL);
    return a;
}

static unsigned char *filled(weft_arena *a, size_t size, int byte)
{
    unsigned char *block = weft_arena_alloc(a, size, 0);
    CHECK(block != NULL);
    return memset(block, byte, size);
}

static void check_filled(const unsigned char *block, size_t size, int byte)
{
    for (size_t i = 0; i < size; i++)
        CHECK_EQ(block[i], byte);
}

ANY_CASE(scratch, avoids_the_arenas_passed)
{
    weft_arena *first = any_arena();
    weft_arena *second = weft_scratch(&first, 1);
    CHECK(second != NULL && second != first);
    CHECK(weft_scratch(&second, 1) == first);
    CHECK(weft_scratch((weft_arena *[]){NULL, first, first}, 3) == second);

    unsigned char *result = filled(first, 100, 1);
    size_t mark = weft_arena_mark(second);
    filled(second, 100, 2);
    weft_arena_rewind(second, mark);
    check_filled(result, 100, 1);
}

ANY_CASE(scratch, aligns_blocks_and_keeps_them_apart)
{
    weft_arena *a = any_arena();
    char *end_of_last = NULL;
    for (size_t align = 1; align <= 1 << 20; align *= 2) {
        char *block = weft_arena_alloc(a, 3, align);
        CHECK(block != NULL && (uintptr_t)block % align == 0 && block >= end_of_last);
        memset(block, 0, 3);
        end_of_last = (char *)filled(a, 1, 0);
        CHECK((uintptr_t)end_of_last % _Alignof(max_align_t) == 0 && end_of_last >= block + 3);
        end_of_last++;
    }
    CHECK(weft_arena_alloc(a, 0, 0) != NULL);
}

ANY_CASE(scratch, rewinding_frees_only_what_came_after_the_mark)
{
    weft_arena *a = any_arena();
    unsigned char *kept = filled(a, 50, 1);
    size_t mark = weft_arena_mark(a);
    unsigned char *dropped = filled(a, 5000, 2);
    CHECK_LE(mark + 5000, weft_arena_mark(a));
    weft_arena_rewind(a, mark);
    weft_arena_rewind(a, mark);
    CHECK_EQ(weft_arena_mark(a), mark);
    CHECK(filled(a, 5000, 3) == dropped);
    check_filled(kept, 50, 1);
}

enum { SMALL_ARENA = 1 << 18 };

static void fill_a_small_arena(void *unused)
{
    (void)unused;
    weft_arena *a = any_arena();
    size_t mark = weft_arena_mark(a);
    CHECK(weft_arena_alloc(a, 2 * SMALL_ARENA, 0) == NULL);
    CHECK(weft_arena_alloc(a, SIZE_MAX, 0) == NULL);
    CHECK(weft_arena_alloc(a, SIZE_MAX - 8, 4096) == NULL);
    CHECK(weft_arena_alloc(a, 1, SIZE_MAX / 2 + 1) == NULL);
    CHECK_EQ(weft_arena_mark(a), mark);
    filled(a, SMALL_ARENA - 4096, 1);
    CHECK(weft_arena_alloc(a, SMALL_ARENA / 2, 0) == NULL);
}

static void fill_around_children(void *unused)
{
    fill_a_small_arena(unused);
    run_many(30, fill_a_small_arena, NULL);
}

CASE(scratch, every_job_has_the_whole_size_and_no_more)
{
    run_job((weft_config){.scratch_size = SMALL_ARENA}, fill_around_children, NULL);
}

static void keep_scratch_over_waits(void *numbers)
{
    int number = atomic_fetch_add((atomic_int *)numbers, 1);
    weft_arena *a = any_arena();
    unsigned char *block = filled(a, 1000, number);
    size_t mark = weft_arena_mark(a);
    if (number < 20)
        run_many(2, keep_scratch_over_waits, numbers);
    weft_sleep(10 * MICROSECOND);
    CHECK(any_arena() == a);
    CHECK_EQ(weft_arena_mark(a), mark);
    check_filled(block, 1000, number);
}

ANY_CASE(scratch, is_a_jobs_own_over_waits_and_children)
{
    atomic_int numbers = 0;
    keep_scratch_over_waits(&numbers);
}

static void lend_to_child(void *arena)
{
    weft_arena *borrowed = arena;
    weft_arena *own = weft_scratch(&borrowed, 1);
    CHECK(own != NULL && own != borrowed);
    filled(own, 64, 9);
    filled(borrowed, 64, 5);
}

ANY_CASE(scratch, a_child_can_return_results_in_its_parents_arena)
{
    weft_arena *a = any_arena();
    size_t mark = weft_arena_mark(a);
    unsigned char *next = filled(a, 64, 0);
    weft_arena_rewind(a, mark);
    run_many(1, lend_to_child, a);
    filled(a, 64, 6);
    check_filled(next, 64, 5);
}

static void reserve_much_and_touch_little(void *unused)
{
    (void)unused;
    skip_if(sizeof(void *) == 4, "the default arena is smaller");
    size_t before = resident_bytes();
    char *block = weft_arena_alloc(any_arena(), 60 << 20, 0);
    CHECK(block != NULL);
    block[0] = block[(60 << 20) - 1] = 1;
    CHECK_LT(resident_bytes(), before + (8 << 20));
}

CASE(scratch, commits_only_what_is_used)
{
    skip_if(instrumented(), "the tool's shadow memory is resident too");
    run_job(DEFAULTS, reserve_much_and_touch_little, NULL);
    reserve_much_and_touch_little(NULL);
}

static void use_both_arenas(void *unused)
{
    (void)unused;
    weft_arena *a = any_arena();
    filled(a, 100, 1);
    filled(weft_scratch(&a, 1), 100, 2);
}

ONE_CASE(scratch, a_threads_arenas_go_with_it)
{
    skip_if(instrumented(), "the tool maps memory of its own");
    join_thread(start_thread(use_both_arenas, NULL));
    size_t before = mapped_bytes();
    for (int i = 0; i < 50; i++)
        join_thread(start_thread(use_both_arenas, NULL));
    CHECK_LT(mapped_bytes(), before + (128 << 20));
}

static const weft_local plain_key;

static void keep_local_over_waits(void *depth)
{
    char own;
    CHECK(weft_local_get(&plain_key) == NULL);
    CHECK_OK(weft_local_set(&plain_key, &own));
    if ((intptr_t)depth < 4)
        run_many(3, keep_local_over_waits, (void *)((intptr_t)depth + 1));
    weft_yield();
    CHECK(weft_local_get(&plain_key) == &own);
}

JOB_CASE(local, starts_null_and_is_a_jobs_own_over_waits_and_children)
{
    keep_local_over_waits(NULL);
    CHECK_EQ(weft_local_set(NULL, &scheduler), -EINVAL);
}

static const weft_local counted_key = {.destroy = increment};

static void start_clean(size_t begin, size_t end, void *destroyed)
{
    CHECK_EQ(end - begin, 1);
    CHECK(weft_local_get(&counted_key) == NULL);
    CHECK_OK(weft_local_set(&counted_key, destroyed));
    CHECK_LT(weft_arena_mark(any_arena()), 1000);
    filled(any_arena(), 1000, 1);
}

JOB_CASE(local, each_range_of_a_loop_has_its_own_and_its_own_scratch)
{
    atomic_int destroyed = 0;
    char own;
    CHECK_OK(weft_local_set(&counted_key, &own));
    filled(any_arena(), 1000, 1);
    weft_for(200, 1, WEFT_PRIORITY_NORMAL, start_clean, &destroyed);
    CHECK_EQ(destroyed, 200);
    CHECK(weft_local_get(&counted_key) == &own);
    CHECK_OK(weft_local_set(&counted_key, NULL));
}

enum { KEYS = 100 };

typedef struct many_keys {
    weft_local keys[KEYS];
    atomic_int destroyed[KEYS];
    atomic_int replaced;
} many_keys;

static void set_many_keys(void *arg)
{
    many_keys *m = arg;
    for (int i = 0; i < KEYS; i++)
        CHECK_OK(weft_local_set(&m->keys[i], &m->replaced));
    for (int i = 0; i < KEYS; i++)
        CHECK_OK(weft_local_set(&m->keys[i], i % 10 ? &m->destroyed[i] : NULL));
    for (int i = 0; i < KEYS; i++)
        CHECK(weft_local_get(&m->keys[i]) == (i % 10 ? &m->destroyed[i] : NULL));
}

ANY_CASE(local, last_values_are_destroyed_before_the_counter_drops)
{
    many_keys m = {0};
    for (int i = 0; i < KEYS; i++)
        m.keys[i].destroy = increment;
    run_many(20, set_many_keys, &m);
    for (int i = 0; i < KEYS; i++)
        CHECK_EQ(m.destroyed[i], i % 10 ? 20 : 0);
    CHECK_EQ(m.replaced, 0);
}
