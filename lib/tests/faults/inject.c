#include "inject.h"

#include "check.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/types.h>

static fault *current;
static _Atomic(void *) blocks[1 << 12];
static atomic_size_t mapped;

void inject(fault *f)
{
    current = f;
}

static bool fails(resource kind)
{
    if (!current || current->resource != kind)
        return false;
    int call = current->calls_seen++;
    if (call < current->call || (call > current->call && !current->lasting))
        return false;
    errno = ENOMEM;
    return true;
}

/* The C library also allocates for itself, as in getline, so not all that is freed is listed. */
static bool replace_block(void *old, void *new)
{
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        void *expected = old;
        if (blocks[i] == old && atomic_compare_exchange_strong(&blocks[i], &expected, new))
            return true;
    }
    return false;
}

static void *held(void *block)
{
    if (block && !replace_block(NULL, block))
        check_failed(__FILE__, __LINE__, "too many blocks for the list");
    return block;
}

size_t blocks_held(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        count += blocks[i] != NULL;
    return count;
}

size_t bytes_mapped(void)
{
    return mapped;
}

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size)
{
    return fails(ALLOCATION) ? NULL : held(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return fails(ALLOCATION) ? NULL : held(__real_calloc(count, size));
}

WRAP(void *, aligned_alloc, size_t align, size_t size)
{
    return fails(ALLOCATION) ? NULL : held(__real_aligned_alloc(align, size));
}

WRAP(char *, strdup, const char *text)
{
    return fails(ALLOCATION) ? NULL : held(__real_strdup(text));
}

WRAP(void *, realloc, void *block, size_t size)
{
    if (fails(ALLOCATION))
        return NULL;
    replace_block(block, NULL);
    return held(__real_realloc(block, size));
}

WRAP(void, free, void *block)
{
    replace_block(block, NULL);
    __real_free(block);
}

WRAP(int, pthread_setspecific, pthread_key_t key, const void *value)
{
    return value && fails(ALLOCATION) ? ENOMEM : __real_pthread_setspecific(key, value);
}

WRAP(void *, mmap64, void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    if (fails(MMAP))
        return MAP_FAILED;
    void *memory = __real_mmap64(address, size, protection, flags, fd, offset);
    if (memory != MAP_FAILED)
        mapped += size;
    return memory;
}

WRAP(int, munmap, void *address, size_t size)
{
    mapped -= size;
    return __real_munmap(address, size);
}

WRAP(int, madvise, void *address, size_t size, int advice)
{
    /* The library falls back on mprotect only where madvise fails. */
    if (current && current->resource == MPROTECT) {
        errno = EINVAL;
        return -1;
    }
    return fails(MADVISE) ? -1 : __real_madvise(address, size, advice);
}

WRAP(int, mprotect, void *address, size_t size, int protection)
{
    return fails(MPROTECT) ? -1 : __real_mprotect(address, size, protection);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*start)(void *), void *arg)
{
    return fails(THREAD) ? EAGAIN : __real_pthread_create(thread, attributes, start, arg);
}
