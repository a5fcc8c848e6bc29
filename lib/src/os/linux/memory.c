#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/os.h"

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24 /* Linux 5.18 */
#endif
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

size_t wf_round_to_pages(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

/* After mlockall(MCL_FUTURE), a mapping is filled as soon as it can be accessed. So it starts
 * without access, and if it is locked, which makes it refuse to drop pages, it is told to lock
 * them as they are touched. */
void *wf_map(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (madvise(memory, 1, MADV_DONTNEED) != 0 && errno == EINVAL)
        (void)syscall(SYS_mlock2, memory, size, MLOCK_ONFAULT);
    /* Or the first touch could commit 2 MiB. A kernel without huge pages refuses. */
    (void)madvise(memory, size, MADV_NOHUGEPAGE);
    if (mprotect(memory, size, PROT_READ | PROT_WRITE) == 0)
        return memory;
    munmap(memory, size);
    return NULL;
}

/* Protecting what is not committed would split the mapping, and a process gets few of those. */
void *wf_reserve(size_t size)
{
    return wf_map(size);
}

bool wf_commit(void *memory, size_t size)
{
    (void)memory, (void)size;
    return true;
}

void wf_decommit(void *memory, size_t size)
{
    if (madvise(memory, size, MADV_DONTNEED) != 0)
        (void)madvise(memory, size, MADV_DONTNEED_LOCKED);
}

void wf_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

/* Emulators accept advice that they do not know, so let the kernel try to read. */
static bool faults(void *address)
{
    return syscall(SYS_futex, address, FUTEX_WAIT_PRIVATE, 1, NULL) != 0 && errno == EFAULT;
}

bool wf_guard(void *memory, size_t size, enum guard_method *method)
{
    bool marked = *method != GUARD_BY_PROTECTION &&
                  madvise(memory, size, MADV_GUARD_INSTALL) == 0 &&
                  (*method == GUARD_BY_MARKER || faults(memory));
    *method = marked ? GUARD_BY_MARKER : GUARD_BY_PROTECTION;
    return marked || mprotect(memory, size, PROT_NONE) == 0;
}

/* Stacks grow down and keep their pages, so the lowest resident one marks the depth. */
size_t wf_stack_depth(char *bottom, size_t size)
{
    size_t page = wf_round_to_pages(1);
    size_t pages = size / page;
    unsigned char resident[128];
    for (size_t first = 0; first < pages; first += sizeof resident) {
        size_t count = pages - first < sizeof resident ? pages - first : sizeof resident;
        if (mincore(bottom + first * page, count * page, resident) != 0)
            return 0;
        for (size_t i = 0; i < count; i++)
            if (resident[i] & 1)
                return (pages - first - i) * page;
    }
    return 0;
}

void *wf_allocate_aligned(size_t align, size_t size)
{
    return aligned_alloc(align, size);
}

void wf_free_aligned(void *memory)
{
    free(memory);
}
