#include "debug/leaks.h"

#include <stdlib.h>
#include <string.h>

#include "base/atomic.h"
#include "os/fatal.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's names */
OPTIONAL_FUNCTION(void, __lsan_ignore_object, const void *block);
OPTIONAL_FUNCTION(void, __lsan_register_root_region, const void *memory, size_t size);
OPTIONAL_FUNCTION(void, __lsan_unregister_root_region, const void *memory, size_t size);
OPTIONAL_FUNCTION(void *, __asan_get_current_fake_stack, void);
OPTIONAL_FUNCTION(void *, __asan_addr_is_in_fake_stack, void *frames, void *address, void **begin,
                  void **end);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* For what reads red zones along with the rest. */
#define UNCHECKED __attribute__((no_sanitize_address, noinline))

bool wf_leaks_are_checked(void)
{
    return __lsan_ignore_object;
}

static void make_room(struct stack_copy *copy, size_t count)
{
    if (count <= copy->capacity - copy->count)
        return;
    size_t capacity = 2 * copy->count + count;
    uintptr_t *words = calloc(capacity, sizeof *words);
    if (!words)
        wf_fatal("a wait under LeakSanitizer: out of memory");
    __lsan_ignore_object(words); /* which also makes it a place to look for pointers */
    if (copy->count > 0)
        memcpy(words, copy->words, copy->count * sizeof *words);
    free(copy->words);
    copy->words = words;
    copy->capacity = capacity;
}

UNCHECKED static void append(struct stack_copy *copy, const void *begin, const void *end)
{
    const volatile uintptr_t *words = begin; /* or the loop could become a checked memcpy */
    size_t count = ((uintptr_t)end - (uintptr_t)begin) / sizeof *words;
    make_room(copy, count);
    for (size_t i = 0; i < count; i++)
        copy->words[copy->count++] = words[i];
}

UNCHECKED static void copy_callers(struct stack_copy *copy, const char *top)
{
    append(copy, __builtin_frame_address(0), top);
    /* To find uses after return, AddressSanitizer keeps variables in frames beside the
     * stack. Each live one has its address on the stack or in a register. */
    void *frames = __asan_get_current_fake_stack ? __asan_get_current_fake_stack() : NULL;
    void *previous = NULL;
    for (size_t i = 0, count = frames ? copy->count : 0; i < count; i++) {
        void *word = (void *)copy->words[i]; /* NOLINT(performance-no-int-to-ptr) */
        void *begin = NULL;
        void *end = NULL;
        if (__asan_addr_is_in_fake_stack(frames, word, &begin, &end) && begin != previous)
            append(copy, previous = begin, end);
    }
}

UNCHECKED void wf_leaks_copy_stack(struct stack_copy *copy, const char *top)
{
    __builtin_unwind_init(); /* spills the registers */
    copy_callers(copy, top);
    __asm__ volatile(""); /* a tail call would take them back first */
}

void wf_leaks_clear_copy(struct stack_copy *copy)
{
    if (copy->count > 0)
        memset(copy->words, 0, copy->count * sizeof *copy->words);
    copy->count = 0;
}

void wf_leaks_free_copy(struct stack_copy *copy)
{
    free(copy->words);
    *copy = (struct stack_copy){0};
}

void wf_leaks_ignore(const void *block)
{
    if (__lsan_ignore_object)
        __lsan_ignore_object(block);
}

void wf_leaks_watch(const void *memory, size_t size)
{
    if (__lsan_register_root_region)
        __lsan_register_root_region(memory, size);
}

void wf_leaks_unwatch(const void *memory, size_t size)
{
    if (__lsan_unregister_root_region)
        __lsan_unregister_root_region(memory, size);
}
