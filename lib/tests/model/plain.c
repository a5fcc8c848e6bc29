/* The library and the scenarios are compiled with -fsanitize=thread, which makes
 * the compiler report each plain access. These take the place of the sanitizer. */
#include <string.h>

#include "memory.h"

#define HOOK(name, size, write)                                                                    \
    void __tsan_##name(const void *address)                                                        \
    {                                                                                              \
        memory_plain_access(address, size, write, CALLER());                                       \
    }
#define HOOKS(size)                                                                                \
    HOOK(read##size, size, false)                                                                  \
    HOOK(write##size, size, true)                                                                  \
    HOOK(unaligned_read##size, size, false)                                                        \
    HOOK(unaligned_write##size, size, true)

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_read_range(const void *address, size_t size)
{
    memory_plain_access(address, size, false, CALLER());
}

void __tsan_write_range(const void *address, size_t size)
{
    memory_plain_access(address, size, true, CALLER());
}

/* build.py sends the checked code's calls to the C library's functions here. */
void *model_memset(void *to, int byte, size_t size)
{
    memory_plain_access(to, size, true, CALLER());
    return memset(to, byte, size);
}

void *model_memmove(void *to, const void *from, size_t size)
{
    memory_plain_access(from, size, false, CALLER());
    memory_plain_access(to, size, true, CALLER());
    return memmove(to, from, size);
}

#define SAME_AS(function) __attribute__((alias(#function))) __typeof__(function)

SAME_AS(model_memmove) model_memcpy;
/* Newer versions of clang call these instead. */
SAME_AS(model_memmove) __tsan_memcpy;
SAME_AS(model_memmove) __tsan_memmove;
SAME_AS(model_memset) __tsan_memset;

/* The tallies bypass atomic.h, and are always up to date here. */
uint64_t __tsan_atomic64_load(const uint64_t *count, int order)
{
    (void)order;
    return *count;
}

void __tsan_atomic64_store(uint64_t *count, uint64_t value, int order)
{
    (void)order;
    *count = value;
}

void __tsan_init(void) {}

void __tsan_func_entry(void *caller)
{
    (void)caller;
}

void __tsan_func_exit(void) {}
