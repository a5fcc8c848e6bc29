/* The atomic operations and fences by which threads synchronise.
 *
 * A build with WEFT_SYNC_HEADER takes the same names from that header instead,
 * which lets a test steer the real code through chosen interleavings.
 */
#ifndef WEFT_ATOMIC_H
#define WEFT_ATOMIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CACHE_LINE 64
/* Prefetchers pull lines in pairs, so data with different writers is two lines apart. */
#define OWN_LINES __attribute__((aligned(2 * CACHE_LINE)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define CONTAINER_OF(pointer, type, field) ((type *)((char *)(pointer)-offsetof(type, field)))
/* HIDDEN spares a shared variable an indirection. An optional function is NULL unless the
 * program has it, which only ELF can tell. */
#ifdef __ELF__
#define HIDDEN __attribute__((visibility("hidden")))
#define OPTIONAL_FUNCTION(type, name, ...)                                                         \
    __attribute__((weak, visibility("default"))) type name(__VA_ARGS__)
#else
#define HIDDEN
#define OPTIONAL_FUNCTION(type, name, ...) static type (*const name)(__VA_ARGS__) = NULL
#endif
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define WEFT_TSAN 1
#endif
#endif
#if defined(__SANITIZE_THREAD__) && !defined(WEFT_TSAN)
#define WEFT_TSAN 1
#endif

#ifdef WEFT_SYNC_HEADER
#include WEFT_SYNC_HEADER
#else

#ifdef __i386__
/* This ABI aligns 64-bit fields to 4 bytes, where only a locked instruction is atomic. */
#define IS_ASKEW(p) (sizeof *(p) == 8 && (uintptr_t)(p) % 8 != 0)
#define LOAD(p, order)                                                                             \
    (IS_ASKEW(p) ? __sync_val_compare_and_swap((__typeof__((void)0, *(p)) *)(p), 0, 0)             \
                 : __atomic_load_n(p, order))
#define STORE(p, value, order)                                                                     \
    (IS_ASKEW(p) ? (void)__atomic_exchange_n(p, value, order) : __atomic_store_n(p, value, order))
#else
#define LOAD __atomic_load_n
#define STORE __atomic_store_n
#endif

#define load_relaxed(p) LOAD(p, __ATOMIC_RELAXED)
#define load_acquire(p) LOAD(p, __ATOMIC_ACQUIRE)
#define store_relaxed(p, value) STORE(p, value, __ATOMIC_RELAXED)
#define store_release(p, value) STORE(p, value, __ATOMIC_RELEASE)

/* These acquire and release, and are no full fence: see fence_after_update. */
#define exchange(p, value) __atomic_exchange_n(p, value, __ATOMIC_ACQ_REL)
#define fetch_add(p, value) __atomic_fetch_add(p, value, __ATOMIC_ACQ_REL)
#define fetch_or(p, value) __atomic_fetch_or(p, value, __ATOMIC_ACQ_REL)
#define fetch_and(p, value) __atomic_fetch_and(p, value, __ATOMIC_ACQ_REL)
#define compare_and_swap(p, expected, value)                                                       \
    __atomic_compare_exchange_n(p, &(__typeof__(*(p))){expected}, value, false, __ATOMIC_ACQ_REL,  \
                                __ATOMIC_ACQUIRE)

/* Orders earlier stores before later loads. */
static inline void fence_full(void)
{
#if defined(WEFT_TSAN)
    /* The sanitizer rejects fences, and makes this one. */
    int unshared = 0;
    __atomic_fetch_add(&unshared, 0, __ATOMIC_SEQ_CST);
#elif defined(__x86_64__)
    __asm__ volatile("lock addl $0, -4(%%rsp)" ::: "memory", "cc"); /* cheaper than mfence */
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* A full fence, where the last thing before it was one of the updates above. */
static inline void fence_after_update(void)
{
#if defined(__x86_64__)
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#else
    fence_full();
#endif
}

/* Free, and a full fence only against another thread's wf_fence_heavy. */
static inline void fence_light(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory"); /* yield is a no-op on most cores */
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

#endif

/* Asks for a line that will be written soon. Any address will do. */
static inline void prefetch_for_write(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
