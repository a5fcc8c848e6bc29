/* The usual paths of weft_join and weft_progress, which weft.h includes. Nothing here is for
 * programs to name. Their code holds it all the same, so a change needs a new soname. */
#ifndef WEFT_INLINE_H
#define WEFT_INLINE_H

#ifndef WEFT_LOAD_
#define WEFT_LOAD_(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define WEFT_ACQUIRE_(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define WEFT_RELEASE_(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
#define WEFT_LIGHT_FENCE_() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#endif
#ifdef __ELF__
#define WEFT_DATA_ __attribute__((visibility("default")))
#else
#define WEFT_DATA_
#endif
#define WEFT_INLINE_ static inline __attribute__((always_inline))
#define WEFT_RARELY_(condition) __builtin_expect(!!(condition), 0)

/* How each slot of a worker's deque begins. A fork sets nothing else, and adds 1 to `done`. */
typedef struct weft_call_ {
    void *done;
    weft_fn *fn;
    void *arg;
} weft_call_;

enum { WEFT_SLOT_SIZE_ = 64, WEFT_ROUTINE_DUTIES_ = 3, WEFT_WATCH_BITS_ = 10 };

/* How a worker begins. */
typedef struct weft_worker_ {
    char *top, *end;   /* of its deque */
    char *stack_limit; /* above this, a full stack_size is left */
    uint32_t bell, duties;
} weft_worker_;

/* By the hash of an address: not zero if nobody sleeps on any such address. */
extern WEFT_DATA_ uint8_t weft_unwatched_[1 << WEFT_WATCH_BITS_];

WEFT_API void weft_pushed_(weft_worker_ *w);
WEFT_API void weft_join_slowly_(weft_counter *done);
WEFT_API void weft_progress_changed_(const weft_progress *p, uint64_t n);
WEFT_API __attribute__((noreturn, cold)) void weft_misuse_(const char *message);

#if defined(__x86_64__) && defined(__LP64__) && defined(__GLIBC__)
#define WEFT_HAS_INLINE_WORKER_ 1
/* NULL on a plain thread. A compiler may keep the address of a thread-local variable over a
 * wait, so it never sees that of this one. */
WEFT_INLINE_ weft_worker_ *weft_worker_now_(void)
{
    weft_worker_ *w;
    uintptr_t offset;
    __asm__("mov {weft_thread_worker_@gottpoff(%%rip), %0|"
            "%0, QWORD PTR weft_thread_worker_@gottpoff[rip]}"
            : "=r"(offset));
    __asm__ volatile("mov {%%fs:(%1), %0|%0, QWORD PTR fs:[%1]}"
                     : "=r"(w)
                     : "r"(offset)
                     : "memory");
    return w;
}

WEFT_INLINE_ char *weft_stack_now_(void)
{
    char *sp;
    __asm__ volatile("mov {%%rsp, %0|%0, rsp}" : "=r"(sp));
    return sp;
}
#else
weft_worker_ *weft_worker_now_(void);
#define weft_stack_now_() ((char *)__builtin_frame_address(0))
#endif

WEFT_INLINE_ weft_call_ *weft_slot_at_(char *position)
{
    return (weft_call_ *)(void *)position;
}

/* Adds the slot at the top, which has been filled in. */
WEFT_INLINE_ void weft_push_(weft_worker_ *w, char *slot)
{
    WEFT_RELEASE_(&w->top, slot + WEFT_SLOT_SIZE_);
    WEFT_LIGHT_FENCE_();
    if (WEFT_RARELY_((WEFT_LOAD_(&w->bell) | w->duties) || slot == w->end))
        weft_pushed_(w);
}

/* Takes the newest task off again, if it counts on `done` and nothing else needs the worker. */
WEFT_INLINE_ weft_call_ *weft_pop_(weft_worker_ *w, const void *done)
{
    char *slot = WEFT_LOAD_(&w->top) - WEFT_SLOT_SIZE_;
    if (WEFT_RARELY_(weft_slot_at_(slot)->done != done))
        return 0;
    WEFT_RELEASE_(&w->top, slot);
    WEFT_LIGHT_FENCE_();
    if (WEFT_RARELY_(WEFT_LOAD_(&w->bell) | w->duties)) {
        WEFT_RELEASE_(&w->top, slot + WEFT_SLOT_SIZE_);
        return 0;
    }
    return weft_slot_at_(slot);
}

/* Whether something may be waiting for the worker's next boundary. */
WEFT_INLINE_ bool weft_is_wanted_(const weft_worker_ *w)
{
    return WEFT_RARELY_(WEFT_LOAD_(&w->bell) | (w->duties & ~(uint32_t)WEFT_ROUTINE_DUTIES_));
}

WEFT_INLINE_ void weft_check_joined_(const bool *joined)
{
    if (!*joined)
        weft_misuse_("an exception or pthread_exit left a half of weft_join: both must return");
}

WEFT_INLINE_ void weft_join_(weft_fn *first, void *first_arg, weft_fn *second, void *second_arg)
{
    weft_counter done; /* set up only by whoever makes the fork public */
    weft_worker_ *w = weft_worker_now_();
    if (WEFT_RARELY_(!w || !first || !second))
        weft_misuse_(w ? "weft_join: no function" : "weft_join: called outside a job");
    __attribute__((cleanup(weft_check_joined_))) bool joined = false;
    char *slot = WEFT_LOAD_(&w->top);
    weft_slot_at_(slot)->done = (char *)&done + 1;
    weft_slot_at_(slot)->fn = second;
    weft_slot_at_(slot)->arg = second_arg;
    weft_push_(w, slot);
    first(first_arg);
    w = weft_worker_now_();
    if (WEFT_RARELY_(!w || weft_stack_now_() < w->stack_limit || !weft_pop_(w, (char *)&done + 1)))
        weft_join_slowly_(&done);
    else
        second(second_arg);
    joined = true; /* NOLINT(clang-analyzer-deadcode.DeadStores): the clean-up reads it */
}

WEFT_INLINE_ size_t weft_watch_index_(const void *address)
{
    return (uint32_t)((uintptr_t)address >> 3) * 0x9e3779b1U >> (32 - WEFT_WATCH_BITS_);
}

WEFT_INLINE_ void weft_progress_announce_(weft_progress *p, uint64_t n)
{
    WEFT_RELEASE_(&p->value_, n);
    WEFT_LIGHT_FENCE_();
    if (WEFT_RARELY_(!WEFT_LOAD_(&weft_unwatched_[weft_watch_index_(p)])))
        weft_progress_changed_(p, n);
}

#if defined(WEFT_HAS_INLINE_WORKER_) && !defined(WEFT_NO_INLINE)
/* The function checks for a lower number. That read can cost a move of the line. */
WEFT_INLINE_ void weft_progress_set_(weft_progress *p, uint64_t n)
{
    if (WEFT_RARELY_(!WEFT_LOAD_(&weft_unwatched_[weft_watch_index_(p)])))
        weft_progress_set(p, n);
    else
        weft_progress_announce_(p, n);
}

WEFT_INLINE_ void weft_progress_wait_(weft_progress *p, uint64_t n)
{
    weft_worker_ *w = weft_worker_now_();
    if (WEFT_ACQUIRE_(&p->value_) < n || (w && weft_is_wanted_(w)))
        weft_progress_wait(p, n);
}

#define weft_join(...) weft_join_(__VA_ARGS__)
#define weft_progress_set(...) weft_progress_set_(__VA_ARGS__)
#define weft_progress_wait(...) weft_progress_wait_(__VA_ARGS__)
#endif

#endif
