/* A switch keeps what a function call keeps: the bare one, and those inside the library's waits. */
#include "case.h"

#include "context.h"

#include <fenv.h>

enum { REGISTERS = 19, STACK_SIZE = 1 << 16, ROUNDS = 20 };

#if defined(__x86_64__) || defined(__aarch64__)
void call_with_canaries(weft_fn *fn, void *arg, uint64_t registers[REGISTERS]);
#else
#define call_with_canaries(fn, arg, registers) fn(arg)
#endif

static void check_canaries(weft_fn *fn, void *arg, uint64_t seed)
{
    uint64_t registers[REGISTERS];
    for (uint64_t i = 0; i < REGISTERS; i++)
        registers[i] = (seed * 32 + i) * 0x9e3779b97f4a7c15;
    call_with_canaries(fn, arg, registers);
    for (uint64_t i = 0; i < REGISTERS; i++)
        CHECK_THAT(registers[i] == (seed * 32 + i) * 0x9e3779b97f4a7c15,
                   "preserved register number %d changed", (int)i);
}

typedef struct side {
    struct wf_context context;
    struct side *other;
    int number;
    int rounds;
} side;

static void switch_away(void *arg)
{
    side *self = arg;
    wf_context_switch(&self->context, &self->other->context);
}

#define EACH_OF_16(X)                                                                              \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

/* Where the switch is inline, the compiler keeps values in whichever registers
 * it is told survive: more live values than registers find any that do not. */
__attribute__((noinline)) static void switch_with_live_values(side *self)
{
    volatile long source = self->number * 1000L;
#define LOAD(i)                                                                                    \
    long integer##i = source + (i);                                                                \
    double real##i = (double)source + (i);                                                         \
    PIN(integer##i, real##i);
#if defined(__x86_64__)
#define PIN(integer, real) __asm__ volatile("" : "+r"(integer), "+x"(real))
#elif defined(__aarch64__)
#define PIN(integer, real) __asm__ volatile("" : "+r"(integer), "+w"(real))
#else
#define PIN(integer, real) (void)0
#endif
#define COMPARE(i) same &= integer##i == source + (i) && real##i == (double)source + (i);
    EACH_OF_16(LOAD)
    wf_context_switch(&self->context, &self->other->context);
    bool same = true;
    EACH_OF_16(COMPARE)
    CHECK(same);
}

static void play(side *self)
{
    int rounding = self->number == 1 ? FE_DOWNWARD : FE_UPWARD;
    CHECK_OK(fesetround(rounding));
    for (; self->rounds < ROUNDS; self->rounds++) {
        check_canaries(switch_away, self, (uint64_t)self->number * ROUNDS + self->rounds);
        switch_with_live_values(self);
        CHECK_EQ(fegetround(), rounding);
    }
}

static void enter(void *self)
{
    _Alignas(16) char aligned;
    char *volatile address = &aligned;
    CHECK_EQ((uintptr_t)address % 16, 0);
    play(self);
    abort();
}

ONE_CASE(registers, survive_the_bare_switch_on_a_stack_of_any_alignment)
{
    skip_if(UNDER_ASAN + UNDER_TSAN > 0 || under_valgrind(), "the bare switch tells no tool");
    char *stack = allocate(1, STACK_SIZE + 32);
    for (size_t skew = 0; skew < 16; skew++) {
        side first = {.number = 1};
        side second = {.number = 2, .other = &first};
        first.other = &second;
        wf_context_make(&second.context, stack + skew, STACK_SIZE + skew / 2, enter, &second);
        play(&first);
        CHECK_EQ(second.rounds, ROUNDS - 1);
    }
    free(stack);
}

static void yield(void *unused)
{
    (void)unused;
    weft_yield();
}

static void sleep_briefly(void *unused)
{
    (void)unused;
    weft_sleep(10 * MICROSECOND);
}

static void yield_with_canaries(void *unused)
{
    check_canaries(yield, unused, 1);
}

static void join_children(void *unused)
{
    run_many(3, yield_with_canaries, unused);
}

static void wait_with_canaries(void *seeds)
{
    weft_fn *waits[] = {yield, sleep_briefly, join_children};
    for (int round = 0; round < ROUNDS; round++)
        check_canaries(waits[round % 3], NULL, (uint64_t)atomic_fetch_add((atomic_int *)seeds, 1));
}

static void run_waiters(void *seeds)
{
    run_many(12, wait_with_canaries, seeds);
}

static void run_scheduler(void *seeds)
{
    run_root(DEFAULTS, run_waiters, seeds);
}

CASE(registers, survive_every_wait_and_a_run)
{
    atomic_int seeds = 3;
    check_canaries(run_scheduler, &seeds, 2);
}
