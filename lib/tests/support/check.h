/* Checks that may fail anywhere. Criterion's own assertions longjmp through one
 * global buffer, so they cannot be used on a worker or in a fiber; these print
 * what failed and abort, which also leaves the state for a debugger. */
#ifndef WEFT_TESTS_CHECK_H
#define WEFT_TESTS_CHECK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_DIALECT gnu_printf
#else
#define PRINTF_DIALECT printf
#endif

/* Whether any check has run: a case that makes none fails. */
extern atomic_bool check_was_made;

_Noreturn void check_failed(const char *file, int line, const char *format, ...)
    __attribute__((format(PRINTF_DIALECT, 3, 4)));

/* Relaxed, so that a check orders nothing that TSan should have complained of. */
static inline void check_note(void)
{
    if (!atomic_load_explicit(&check_was_made, memory_order_relaxed))
        atomic_store_explicit(&check_was_made, true, memory_order_relaxed);
}

#define CHECK_THAT(condition, ...)                                                                 \
    (check_note(), (condition) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))

#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)

#define CHECK_ORDER(a, op, b, text)                                                                \
    do {                                                                                           \
        long long left_ = (long long)(a);                                                          \
        long long right_ = (long long)(b);                                                         \
        CHECK_THAT(left_ op right_, "%s, with %lld and %lld", text, left_, right_);                \
    } while (0)

#define CHECK_EQ(a, b) CHECK_ORDER(a, ==, b, #a " == " #b)
#define CHECK_LE(a, b) CHECK_ORDER(a, <=, b, #a " <= " #b)
#define CHECK_LT(a, b) CHECK_ORDER(a, <, b, #a " < " #b)
#define CHECK_OK(call) CHECK_ORDER(call, ==, 0, #call " == 0")

#endif
