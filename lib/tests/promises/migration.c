/* A job may change threads without noticing. */
#include "case.h"

#include <fenv.h>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static void spoil_errno(void *unused)
{
    (void)unused;
    errno = EDOM;
}

static void keep_errno_over_a_move(void *unused)
{
    for (int round = 0; round < 10; round++) {
        int worker = weft_worker_index();
        long thread = thread_id();
        errno = 0;
        migrate(spoil_errno, unused);
        if (workers > 1 && thread_id() != thread)
            CHECK(weft_worker_index() != worker);
        /* The C library sets this thread's errno, which a kept address would miss. */
        CHECK(close(-1) == -1 && errno == EBADF);
        CHECK(chdir("no such folder") == -1 && errno == ENOENT);
    }
}

CASE(migration, errno_is_this_threads_after_a_move)
{
    run_job(DEFAULTS, keep_errno_over_a_move, NULL);
}

static void spoil_errno_in_range(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end;
    spoil_errno(unused);
}

static void carry_errno(void *numbers)
{
    int own = 1000 + atomic_fetch_add((atomic_int *)numbers, 1);
    weft_event never = {0};
    errno = own;
    for (int round = 0; round < 20; round++) {
        weft_sleep(10 * MICROSECOND);
        CHECK_EQ(errno, own);
        CHECK_EQ(weft_event_wait_until(&never, weft_now() + 10 * MICROSECOND), -ETIMEDOUT);
        CHECK_EQ(errno, own);
        run_many(2, spoil_errno, NULL);
        CHECK_EQ(errno, own);
        if (weft_current()) {
            weft_yield();
            CHECK_EQ(errno, own);
            weft_for(4, 1, WEFT_PRIORITY_NORMAL, spoil_errno_in_range, NULL);
            CHECK_EQ(errno, own);
        }
    }
}

ANY_CASE(migration, every_wait_carries_errno_along)
{
    atomic_int numbers = 0;
    weft_counter done = {0};
    spawn_many(16, carry_errno, &numbers, &done);
    carry_errno(&numbers);
    weft_wait(&done, 0);
}

static void note_worker(void *worker)
{
    *(int *)worker = weft_worker_index();
}

static void move_and_use_the_library(void *unused)
{
    (void)unused;
    static const weft_local key;
    weft_arena *arena = weft_scratch(NULL, 0);
    int64_t fiber = weft_fiber_id();
    int moves = 0;
    CHECK_OK(weft_local_set(&key, arena));
    for (int round = 0; round < 10; round++) {
        int left = -1;
        int before = weft_worker_index();
        migrate(note_worker, &left);
        CHECK_EQ(left, before);
        moves += weft_worker_index() != before;
        CHECK_EQ(weft_is_main_thread(), on_first_thread());
        CHECK_EQ(weft_fiber_id(), fiber);
        CHECK(weft_local_get(&key) == arena && weft_scratch(NULL, 0) == arena);
    }
    CHECK_EQ(moves > 0, workers > 1);
}

CASE(migration, the_library_follows_a_job_that_moves)
{
    run_job(DEFAULTS, move_and_use_the_library, NULL);
}

typedef struct modes {
    int rounding;
    bool flush_to_zero;
} modes;

/* Valgrind computes with the default modes whatever is set. */
static bool can_flush(void)
{
#if defined(__x86_64__) || defined(__aarch64__)
    return !under_valgrind();
#else
    return false;
#endif
}

static void set_modes(modes m)
{
    CHECK_OK(fesetround(m.rounding));
    if (!can_flush())
        return;
#if defined(__x86_64__)
    _MM_SET_FLUSH_ZERO_MODE(m.flush_to_zero ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#elif defined(__aarch64__)
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    fpcr = (fpcr & ~(UINT64_C(1) << 24)) | (uint64_t)m.flush_to_zero << 24;
    __asm__ volatile("msr fpcr, %0" : : "r"(fpcr));
#endif
}

/* By what arithmetic does: on x86-64 fegetround reads only the x87's mode. */
static void check_modes(modes m)
{
    CHECK_EQ(fegetround(), m.rounding);
    if (under_valgrind())
        return;
    volatile double one = 1;
    volatile double tiny = 0x1p-1022;
    volatile double sum = one + tiny;
    volatile double difference = one - tiny;
    volatile double half = tiny / 2;
    CHECK_EQ(sum > 1, m.rounding == FE_UPWARD);
    CHECK_EQ(difference < 1, m.rounding == FE_DOWNWARD || m.rounding == FE_TOWARDZERO);
    if (can_flush())
        CHECK_EQ(half == 0, m.flush_to_zero);
}

static const modes of_creator = {FE_UPWARD, true};
static const modes of_runner = {FE_TONEAREST, false};

static void change_modes_and_end(void *unused)
{
    (void)unused;
    check_modes(of_creator);
    set_modes((modes){FE_TOWARDZERO, false});
}

static void change_modes_in_range(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end;
    change_modes_and_end(unused);
}

static void keep_own_modes(void *unused)
{
    const modes own = {FE_DOWNWARD, false};
    check_modes(of_creator);
    set_modes(own);
    run_many(5, change_modes_and_end, unused);
    check_modes(own);
    weft_for(5, 1, WEFT_PRIORITY_NORMAL, change_modes_in_range, unused);
    check_modes(own);
    weft_sleep(20 * MICROSECOND);
    check_modes(own);
    weft_yield();
    check_modes(own);
}

static void mix_modes(void *unused)
{
    run_many(20, keep_own_modes, unused);
    keep_own_modes(unused);
}

static void move_with_own_modes(void *unused)
{
    const modes own = {FE_TONEAREST, true};
    set_modes(own);
    migrate(change_modes_and_end, unused);
    check_modes(own);
}

CASE(migration, jobs_start_with_the_creators_modes_and_keep_their_own)
{
    set_modes(of_creator);
    start_scheduler(DEFAULTS);
    check_modes(of_creator);
    set_modes(of_runner);
    for (int round = 0; round < 2; round++) {
        CHECK_OK(weft_run(scheduler, mix_modes, NULL));
        check_modes(of_runner);
        run_many(1, mix_modes, NULL);
        run_many(1, move_with_own_modes, NULL);
    }
    spawn_job((weft_job){.fn = keep_own_modes, .flags = WEFT_JOB_MAIN_THREAD}, NULL);
    finish_scheduler();
    check_modes(of_runner);
}

#if defined(__x86_64__) && defined(__GLIBC__)
static void divide_by_zero(void *unused)
{
    (void)unused;
    volatile long double zero = 0;
    volatile long double quotient = 1 / zero;
    CHECK(quotient > 0);
}

static void end_with_a_trap_pending(void *unused)
{
    divide_by_zero(unused);
    feenableexcept(FE_DIVBYZERO);
}

static void compute_with_traps_on(void *unused)
{
    volatile long double sum = 0;
    weft_counter done = {0};
    feenableexcept(FE_DIVBYZERO);
    run_many(1, divide_by_zero, unused);
    sum += 1;
    spawn(divide_by_zero, unused, &done);
    CHECK_OK(weft_wait_until(&done, 0, weft_now() + HOUR));
    sum += 1;
    run_many(2, end_with_a_trap_pending, unused);
    CHECK(sum == 2);
    CHECK_EQ(fegetexcept(), FE_DIVBYZERO);
}

ONE_CASE(migration, x87_flags_of_one_job_do_not_trap_in_another)
{
    skip_if(under_valgrind(), "Valgrind has no traps");
    run_root((weft_config){.workers = 1}, compute_with_traps_on, NULL);
}
#endif
