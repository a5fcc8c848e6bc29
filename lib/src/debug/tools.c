#include "debug/tools.h"

#include <stdlib.h>

#include "debug/leaks.h"
#include "debug/observe.h"
#include "os/fatal.h"
#include "os/inspect.h"

#ifdef WEFT_TSAN
#include <sanitizer/tsan_interface.h>
#endif

#ifdef WEFT_VALGRIND
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_STACK_REGISTER(bottom, top) 0
#define VALGRIND_STACK_DEREGISTER(stack) (void)0
#define VALGRIND_DISABLE_ERROR_REPORTING (void)0
#define VALGRIND_ENABLE_ERROR_REPORTING (void)0
#define VALGRIND_MAKE_MEM_NOACCESS(memory, size) 0
#define VALGRIND_MAKE_MEM_UNDEFINED(memory, size) 0
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's names */
OPTIONAL_FUNCTION(void, __sanitizer_start_switch_fiber, void **frames, const void *bottom,
                  size_t size);
OPTIONAL_FUNCTION(void, __sanitizer_finish_switch_fiber, void *frames, const void **bottom,
                  size_t *size);
OPTIONAL_FUNCTION(void, __asan_poison_memory_region, const volatile void *memory, size_t size);
OPTIONAL_FUNCTION(void, __asan_unpoison_memory_region, const volatile void *memory, size_t size);
#ifndef WEFT_TSAN
OPTIONAL_FUNCTION(void, __tsan_switch_to_fiber, void *fiber, unsigned flags);
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool under_asan(void)
{
    return __sanitizer_start_switch_fiber && __asan_poison_memory_region;
}

void wf_tools_check_build(void)
{
#ifndef WEFT_TSAN
    if (__tsan_switch_to_fiber)
        wf_fatal("weft_create: ThreadSanitizer cannot see how this build of libweft orders jobs, "
                 "and would report races that are none. Build it with -Db_sanitize=thread");
#endif
}

bool wf_tools_under_valgrind(void)
{
    return RUNNING_ON_VALGRIND;
}

bool wf_tools_follow_switches(void)
{
#ifdef WEFT_TSAN
    return true;
#else
    return under_asan() || wf_leaks_are_checked();
#endif
}

bool wf_tools_check_memory(void)
{
    return under_asan() || wf_tools_under_valgrind();
}

struct tool_state {
    void *asan_frames, *tsan_fiber;
    struct stack_copy for_leak_check;
    unsigned valgrind_stack;
};

/* Returns false if no tool runs. */
static bool add_state(struct fiber *fiber)
{
    if (!wf_tools_follow_switches() && !wf_tools_under_valgrind())
        return false;
    fiber->tools = calloc(1, sizeof *fiber->tools);
    if (!fiber->tools)
        wf_fatal("a new stack under a sanitizer or Valgrind: out of memory");
    wf_leaks_ignore(fiber->tools);
    return true;
}

static void remove_state(struct fiber *fiber)
{
    if (fiber->tools)
        wf_leaks_free_copy(&fiber->tools->for_leak_check);
    free(fiber->tools);
    fiber->tools = NULL;
}

/* The sanitizer tells the bounds of a stack only when it is left, so pretend to leave. */
__attribute__((no_sanitize_address)) static void learn_bounds(struct fiber *native)
{
    void *frames = NULL;
    const void *bottom = NULL;
    __sanitizer_start_switch_fiber(&frames, NULL, 0);
    __sanitizer_finish_switch_fiber(frames, &bottom, &native->size);
    __sanitizer_start_switch_fiber(&frames, bottom, native->size);
    __sanitizer_finish_switch_fiber(frames, NULL, NULL);
    native->bottom = (char *)bottom;
}

void wf_tools_adopt_thread(struct fiber *native)
{
    if (!add_state(native))
        return;
    if (under_asan())
        learn_bounds(native);
#ifdef WEFT_TSAN
    native->tools->tsan_fiber = __tsan_get_current_fiber();
#endif
}

void wf_tools_release_thread(struct fiber *native)
{
    remove_state(native);
}

void wf_tools_add_fiber(struct fiber *fiber)
{
    if (!add_state(fiber))
        return;
    fiber->tools->valgrind_stack =
        VALGRIND_STACK_REGISTER(fiber->bottom, fiber->bottom + fiber->size);
#ifdef WEFT_TSAN
    fiber->tools->tsan_fiber = __tsan_create_fiber(0);
#endif
}

/* The sanitizer frees a fiber's spare frames only when that fiber leaves for
 * good, so pretend to visit it. */
__attribute__((no_sanitize_address)) static void free_asan_frames(const struct fiber *fiber)
{
    void *own_frames = NULL;
    const void *own_bottom = NULL;
    size_t own_size = 0;
    __sanitizer_start_switch_fiber(&own_frames, fiber->bottom, fiber->size);
    __sanitizer_finish_switch_fiber(fiber->tools->asan_frames, &own_bottom, &own_size);
    __sanitizer_start_switch_fiber(NULL, own_bottom, own_size);
    __sanitizer_finish_switch_fiber(own_frames, NULL, NULL);
}

void wf_tools_remove_fiber(struct fiber *fiber)
{
    if (!fiber->tools)
        return;
    VALGRIND_STACK_DEREGISTER(fiber->tools->valgrind_stack);
#ifdef WEFT_TSAN
    __tsan_destroy_fiber(fiber->tools->tsan_fiber);
#endif
    if (under_asan() && fiber->tools->asan_frames)
        free_asan_frames(fiber);
    wf_tools_allow(fiber->bottom, fiber->size); /* for the next stack in this place */
    remove_state(fiber);
}

/* LeakSanitizer without AddressSanitizer hears of no switch. It then reads all of the
 * thread's own stack, whose size stays 0 here, and must be shown the one in use. */
static void show_to_leak_check(struct fiber *from, const struct fiber *to)
{
    bool is_native = !from->inline_limit;
    if (is_native ? from->size > 0 : from->job != NULL)
        wf_leaks_copy_stack(&from->tools->for_leak_check, from->bottom + from->size);
    if (under_asan())
        return;
    if (to->size > 0)
        wf_leaks_watch(to->bottom, to->size);
    if (!is_native)
        wf_leaks_unwatch(from->bottom, from->size);
}

void wf_tools_switch(struct fiber *from, struct fiber *to)
{
    wf_await_inspection(to);
    if (wf_leaks_are_checked())
        show_to_leak_check(from, to);
    if (under_asan())
        __sanitizer_start_switch_fiber(&from->tools->asan_frames, to->bottom, to->size);
#ifdef WEFT_TSAN
    __tsan_switch_to_fiber(to->tools->tsan_fiber, 0);
#endif
    wf_context_jump(&from->context, &to->context);
    wf_tools_arrive(from);
}

__attribute__((no_sanitize_address)) void wf_tools_arrive(struct fiber *fiber)
{
    if (under_asan())
        __sanitizer_finish_switch_fiber(fiber->tools->asan_frames, NULL, NULL);
    if (fiber->tools)
        wf_leaks_clear_copy(&fiber->tools->for_leak_check);
}

bool wf_tools_peek(void *to, uintptr_t from, size_t size)
{
    VALGRIND_DISABLE_ERROR_REPORTING;
    bool copied = wf_peek(to, from, size);
    VALGRIND_ENABLE_ERROR_REPORTING;
    return copied;
}

void wf_tools_forbid(void *memory, size_t size)
{
    (void)VALGRIND_MAKE_MEM_NOACCESS(memory, size);
    if (under_asan())
        __asan_poison_memory_region(memory, size);
}

void wf_tools_allow(void *memory, size_t size)
{
    (void)VALGRIND_MAKE_MEM_UNDEFINED(memory, size);
    if (under_asan())
        __asan_unpoison_memory_region(memory, size);
}
