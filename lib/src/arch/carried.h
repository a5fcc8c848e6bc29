/* The state of a thread that belongs to the job on it, and so follows that job:
 * errno, the C++ exceptions in flight, and the floating-point modes.
 *
 *   to suspend            wf_carried_save, the jump, wf_carried_restore
 *   to start a job        wf_carried_start
 *   to run one in place   wf_carried_save, wf_carried_start, the job, wf_carried_restore
 *
 * A thread's own code is treated like a job: it saves before it jumps to a fiber.
 * Saving takes the exceptions off the thread, and a job that ends has none left.
 * So a thread has none between jobs, and neither of the other steps looks for any.
 */
#ifndef WEFT_CARRIED_H
#define WEFT_CARRIED_H

#include "base/atomic.h"
#include "context.h"
#include "os/os.h"

/* __cxa_eh_globals of the Itanium C++ ABI, section 2.2.2: libstdc++ and libc++abi agree. */
struct wf_exceptions {
    void *caught;
    unsigned uncaught;
#if defined(__arm__) && !defined(__ARM_DWARF_EH__)
    void *propagating;
#endif
};

/* A C++ library's __cxa_get_globals. */
typedef void *wf_exceptions_fn(void);

/* A thread's part. */
struct wf_carrier {
    int *error;
    const struct wf_exceptions *exceptions; /* of the linked C++ library, or a dummy */
    struct wf_modes start;                  /* what a job starts with */
};

/* Windows' newer C library gives each fiber an errno of its own. */
static ALWAYS_INLINE int *carrier_errno(const struct wf_carrier *carrier)
{
#ifdef _WIN32
    (void)carrier;
    return wf_errno_location();
#else
    return carrier->error;
#endif
}

/* A job's part. It lies on the job's stack from the save to the restore. */
struct wf_carried {
    struct wf_modes modes;
    int error;
    struct wf_held {
        wf_exceptions_fn *library; /* NULL if nothing is held */
        struct wf_exceptions exceptions;
        struct wf_held *more; /* of other libraries, on the heap */
    } held;
};

/* Not zero once the process has a C++ library besides the linked one. */
extern HIDDEN uintptr_t wf_has_late_cxx;

/* Binds `carrier` to the calling thread, and leaves `start` alone. */
void wf_carrier_bind(struct wf_carrier *carrier);

/* Looks for C++ libraries that were loaded late. Call it on the program's threads alone:
 * it may take the loader's lock, which one of them may hold while it waits for a worker. */
void wf_notice_cxx_libraries(void);

void wf_exceptions_take(struct wf_held *held);
void wf_exceptions_give_back(const struct wf_held *held);

static ALWAYS_INLINE void wf_carried_save(const struct wf_carrier *carrier,
                                          struct wf_carried *carried)
{
    wf_modes_get(&carried->modes);
    carried->error = *carrier_errno(carrier);
    carried->held.library = NULL;
    const struct wf_exceptions *now = carrier->exceptions;
    if (unlikely((uintptr_t)now->caught | now->uncaught | load_relaxed(&wf_has_late_cxx)))
        wf_exceptions_take(&carried->held);
}

static ALWAYS_INLINE void wf_carried_start(const struct wf_carrier *carrier)
{
    wf_modes_set(&carrier->start);
}

/* `carrier` is that of the thread that the job is on now. */
static ALWAYS_INLINE void wf_carried_restore(const struct wf_carrier *carrier,
                                             const struct wf_carried *carried)
{
    if (unlikely(carried->held.library))
        wf_exceptions_give_back(&carried->held);
    *carrier_errno(carrier) = carried->error;
    wf_modes_set(&carried->modes);
}

#endif
