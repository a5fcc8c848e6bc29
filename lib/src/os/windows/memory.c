#include <malloc.h>

#include "os/windows/win32.h"

enum { PAGE = 4096 };

size_t wf_round_to_pages(size_t size)
{
    return (size + PAGE - 1) / PAGE * PAGE;
}

/* All of it counts against the commit limit, touched or not. */
void *wf_map(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void *wf_reserve(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_READWRITE);
}

bool wf_commit(void *memory, size_t size)
{
    return VirtualAlloc(memory, size, MEM_COMMIT, PAGE_READWRITE) != NULL;
}

void wf_decommit(void *memory, size_t size)
{
    VirtualFree(memory, size, MEM_DECOMMIT);
}

void wf_unmap(void *memory, size_t size)
{
    (void)size;
    VirtualFree(memory, 0, MEM_RELEASE);
}

/* Windows commits a stack as it grows, but Wine all at once. So this looks on from the lowest
 * committed page for one that has been written. */
size_t wf_stack_depth(char *bottom, size_t size)
{
    const char *top = bottom + size;
    const char *at = bottom;
    MEMORY_BASIC_INFORMATION region;
    while (at < top && VirtualQuery(at, &region, sizeof region) &&
           (region.State != MEM_COMMIT || region.Protect != PAGE_READWRITE))
        at = (const char *)region.BaseAddress + region.RegionSize;
    while (at < top && *(const volatile uintptr_t *)at == 0)
        at += sizeof(uintptr_t);
    return at < top ? wf_round_to_pages((size_t)(top - at)) : 0;
}

void *wf_allocate_aligned(size_t align, size_t size)
{
    return _aligned_malloc(size, align);
}

void wf_free_aligned(void *memory)
{
    _aligned_free(memory);
}
