/* What the library needs of an operating system. Each folder here implements this
 * header, cpus.h, inspect.h and symbols.h, and no other folder names a system. */
#ifndef WEFT_OS_H
#define WEFT_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Sleeping and time. None of this changes errno. ---- */

/* Both return false where the system has no such fence, or a sandbox denies it. */
bool wf_fence_heavy_prepare(void);
bool wf_fence_heavy(void);

/* Sleeps while *word is `value`, until `deadline` at most. May return early. */
void wf_futex_wait(uint32_t *word, uint32_t value, int64_t deadline);
/* Wakes one sleeper. `word` may have been freed. */
void wf_futex_wake(uint32_t *word);

void wf_thread_yield(void);

/* The monotonic clock, in nanoseconds. */
int64_t wf_now(void);
/* A cheaper reading that is never behind wf_now, and may be some milliseconds ahead. */
int64_t wf_now_at_most(void);

/* ---- Threads ---- */

/* Defines the one thread-local pointer that busy paths read, as the lvalue FAST_LOCAL(name).
 * glibc keeps room for such a variable in a library that is loaded later, and others do not.
 * MinGW's gcc would emulate it with calls and a lock, though the system has the real thing. */
#if defined(__MINGW32__) && !defined(__clang__)
#define DEFINE_FAST_LOCAL(type, name) __attribute__((used, section(".tls$B"))) type name = NULL
#define FAST_LOCAL(name)                                                                           \
    (*({                                                                                           \
        __typeof__(name) *at;                                                                      \
        __asm__ volatile("mov _tls_index(%%rip), %k0\n\t"                                          \
                         "shl $3, %0\n\t"                                                          \
                         "add %%gs:0x58, %0\n\t"                                                   \
                         "mov (%0), %0\n\t"                                                        \
                         "lea " #name "@secrel32(%0), %0"                                          \
                         : "=r"(at));                                                              \
        at;                                                                                        \
    }))
#else
#ifdef __GLIBC__
#define DEFINE_FAST_LOCAL(type, name)                                                              \
    __attribute__((tls_model("initial-exec"))) _Thread_local type name
#else
#define DEFINE_FAST_LOCAL(type, name) _Thread_local type name
#endif
#define FAST_LOCAL(name) name
#endif

#define THREAD_STACK_SIZE ((size_t)8 << 20)

struct wf_thread;

/* The thread takes none of the program's asynchronous signals. `name` has at most 15
 * characters. -EAGAIN, -ENOMEM. */
int wf_thread_start(struct wf_thread **out, const char *name, void (*fn)(void *), void *arg);
/* Waits for the thread's end, and frees it. */
void wf_thread_join(struct wf_thread *thread);

/* For a thread that keeps time: it wakes punctually, and ahead of the threads that it is like,
 * as far as the system allows. */
void wf_thread_be_prompt(void);

/* As far as the limits of the process tell; SIZE_MAX if they do not. */
size_t wf_threads_left(void);
size_t wf_address_space_left(void);

/* Unique among live threads. It is even, not 0, and no job's address. */
uintptr_t wf_thread_id(void);
int *wf_errno_location(void);

/* Each thread has one value, NULL at first, which `destroy` gets when the thread ends. The
 * library stays loaded until then. Setting it fails for lack of memory. */
void *wf_thread_value(void);
bool wf_thread_set_value(void *value, void (*destroy)(void *));

/* ---- Memory. Addresses and sizes are whole pages. ---- */

size_t wf_round_to_pages(size_t size);

/* Zeroed memory, which takes pages only as they are touched. NULL on failure. */
void *wf_map(size_t size);
/* Likewise, but a range may be touched only after wf_commit, which fails for lack of memory. */
void *wf_reserve(size_t size);
bool wf_commit(void *memory, size_t size);
/* Gives the pages back. The range needs wf_commit again. */
void wf_decommit(void *memory, size_t size);
/* Takes all of what wf_map or wf_reserve gave. */
void wf_unmap(void *memory, size_t size);

/* For slabs.c, so not on Windows. Makes any access fault. `*method` is GUARD_UNTRIED at first, and
 * is kept between calls. */
enum guard_method { GUARD_UNTRIED, GUARD_BY_MARKER, GUARD_BY_PROTECTION };
bool wf_guard(void *memory, size_t size, enum guard_method *method);
/* How many bytes of a stack have been in use. */
size_t wf_stack_depth(char *bottom, size_t size);

/* From the heap; `size` is a multiple of `align`. */
void *wf_allocate_aligned(size_t align, size_t size);
void wf_free_aligned(void *memory);

/* ---- Running on fibers, and overflowing them ---- */

#ifdef _WIN32
#define SIGNAL_STACK_SIZE ((size_t)0) /* each fiber keeps room of its own */
#else
#define SIGNAL_STACK_SIZE ((size_t)256 << 10)
#endif

/* Readies the calling thread to run fibers. With a `signal_stack`, their overflows can be
 * reported. Returns what wf_thread_leave needs to undo it. */
unsigned wf_thread_enter(void *signal_stack);
void wf_thread_leave(unsigned changes);

/* While anyone retains it, a handler shows each faulting address to `inspect`, on the thread
 * that faulted. If that returns, the fault goes on to the program's own handler. */
void wf_fault_handler_retain(void (*inspect)(const char *address));
void wf_fault_handler_release(void);

/* ---- The process ---- */

int wf_process_id(void);

/* Has the child of each later fork call `in_child`, which is always the same function.
 * Fails for lack of memory. */
bool wf_on_fork(void (*in_child)(void));

/* Writes to standard error, past its lock and buffer. `text` ends with a 0 too. */
void wf_write_error(const char *text, size_t length);

#endif
