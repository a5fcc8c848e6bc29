/* A ping-pong of two contexts, each of which switches from the bottom of a chain of calls and then
 * returns all the way up. The two sides have chains of their own: if they shared their return
 * addresses, the processor would predict returns that it cannot predict in a real program. */
#ifndef BENCH_RUNNER_SWITCH_DEPTH_H
#define BENCH_RUNNER_SWITCH_DEPTH_H

#include "runner/patterns.h"

enum { SWITCH_STACK_SIZE = 64 << 10 };

#ifdef __cplusplus
extern "C" {
#endif
/* For the answering side, which is abandoned after each run. */
extern char switch_stack[SWITCH_STACK_SIZE];
#ifdef __cplusplus
}
#endif

/* The assembly after the call keeps it from becoming a jump, and its text keeps the compiler from
 * merging two functions. */
#define SWITCH_FRAME(name, callee)                                                                 \
    static __attribute__((noinline)) void name(void)                                               \
    {                                                                                              \
        callee();                                                                                  \
        __asm__ volatile("/* " #name " */" ::: "memory");                                          \
    }

#define SWITCH_FOUR_FRAMES(name, callee)                                                           \
    SWITCH_FRAME(name##a, callee)                                                                  \
    SWITCH_FRAME(name##b, name##a)                                                                 \
    SWITCH_FRAME(name##c, name##b)                                                                 \
    SWITCH_FRAME(name, name##c)

/* At depth 1 the loop itself calls the switch; each further level is one more frame. */
#define SWITCH_SIDE(name, jump)                                                                    \
    SWITCH_FRAME(name##2, jump)                                                                    \
    SWITCH_FRAME(name##3, name##2)                                                                 \
    SWITCH_FRAME(name##4, name##3)                                                                 \
    SWITCH_FOUR_FRAMES(name##8, name##4)                                                           \
    SWITCH_FOUR_FRAMES(name##12, name##8)                                                          \
    SWITCH_FOUR_FRAMES(name##16, name##12)                                                         \
    static __attribute__((noinline, aligned(64))) void name(int64_t depth, long count)             \
    {                                                                                              \
        for (; depth == 1 && count > 0; count--)                                                   \
            jump();                                                                                \
        for (; depth == 4 && count > 0; count--)                                                   \
            name##4();                                                                             \
        for (; count > 0; count--)                                                                 \
            name##16();                                                                            \
    }

/* Defines NAME_call, which times the ping-pong, and NAME_answer, for the other context to run. */
#define SWITCH_SIDES(name, there, back)                                                            \
    SWITCH_SIDE(name##_there, there)                                                               \
    SWITCH_SIDE(name##_back, back)                                                                 \
    static int64_t name##_depth;                                                                   \
    static void name##_answer(void)                                                                \
    {                                                                                              \
        name##_back(name##_depth, __LONG_MAX__);                                                   \
    }                                                                                              \
    static void name##_call(struct probe *p)                                                       \
    {                                                                                              \
        name##_depth = p->parameter;                                                               \
        probe_begin(p);                                                                            \
        name##_there(p->parameter, p->count);                                                      \
        probe_end(p, 2 * p->count);                                                                \
    }

#endif
