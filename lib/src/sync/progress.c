/* A progress is set by a plain store, which is its writer's last touch of it.
 *
 * Most waiters are polled by their workers, and cost the writer nothing. The others enter a table
 * by the hash of the address, and the writer looks there unless weft_unwatched_ excuses it:
 *
 *      writer                          waiter
 *   1  stores the number               enters the table, and clears the excuse
 *      light fence                     heavy fence, if there was an excuse
 *      is done if it is excused
 *   2  full fence                      full fence
 *      looks in the table              reads the number
 */
#include "sync/progress.h"

#include <string.h>

#include "base/fence.h"
#include "base/lock.h"
#include "os/fatal.h"
#include "sched/sched.h"

enum { WATCHES = 1 << WEFT_WATCH_BITS_ };

uint8_t weft_unwatched_[WATCHES];

static struct watch {
    struct lock lock; /* guards the rest and the excuse, though writers read them without it */
    uint32_t signals; /* in a row that found no waiter; writers may miscount */
    uint64_t soonest; /* the complement of the least number awaited; 0 if there is none */
    void *heaps;      /* the first waiter for each address, linked by `item` */
} watches[WATCHES];

void wf_progress_after_fork(void)
{
    for (struct watch *watch = watches; watch < watches + WATCHES; watch++)
        if (watch->heaps || watch->lock.state)
            memset(watch, 0, sizeof *watch);
}

/* ---- The table ---- */

static int64_t key_of(uint64_t n)
{
    return (int64_t)(n ^ (UINT64_C(1) << 63));
}

static uint64_t number_of(const struct waiter *waiter)
{
    return (uint64_t)key_of((uint64_t)waiter->by_value.key);
}

static void **heap_of(struct watch *watch, const void *address)
{
    void **link = &watch->heaps;
    while (*link && ((struct waiter *)*link)->object != address)
        link = &((struct waiter *)*link)->item;
    return link;
}

/* `change` is wf_heap_insert or wf_heap_remove. */
static void change_heap(void **link,
                        struct heap_node *(*change)(struct heap_node *, struct heap_node *),
                        struct waiter *waiter)
{
    struct waiter *first = *link;
    void *next = first ? first->item : NULL;
    struct heap_node *root = change(first ? &first->by_value : NULL, &waiter->by_value);
    *link = root ? CONTAINER_OF(root, struct waiter, by_value) : next;
    if (root)
        ((struct waiter *)*link)->item = next;
}

static void unlock(struct watch *watch)
{
    uint64_t soonest = 0;
    for (const struct waiter *first = watch->heaps; first; first = first->item)
        soonest = ~number_of(first) > soonest ? ~number_of(first) : soonest;
    store_relaxed(&watch->soonest, soonest);
    store_relaxed(&watch->signals, 0);
    wf_unlock(&watch->lock);
}

/* ---- Writers ---- */

/* For the trace, in which a progress counts down as a counter does. */
static int64_t negated(uint64_t n)
{
    return n > INT64_MAX ? -INT64_MAX : -(int64_t)n;
}

void wf_progress_watch_all(void)
{
    for (size_t index = 0; index < WATCHES; index++) {
        wf_lock(&watches[index].lock);
        store_relaxed(&weft_unwatched_[index], 0);
    }
    wf_fence_all(); /* a waiter that finds no excuse relies on this */
    for (size_t index = 0; index < WATCHES; index++)
        wf_unlock(&watches[index].lock);
}

void weft_progress_changed_(const weft_progress *p, uint64_t n)
{
    size_t index = weft_watch_index_(p);
    struct watch *watch = &watches[index];
    note(EVENT_RISE, (uintptr_t)p, negated(n));
    fence_full(); /* the writer's fence */
    uint64_t soonest = load_relaxed(&watch->soonest);
    if (n < ~soonest) {
        uint32_t signals = soonest ? 0 : load_relaxed(&watch->signals) + 1;
        if (signals)
            store_relaxed(&watch->signals, signals);
        if (signals < SIGNALS_TO_UNWATCH)
            return;
    }
    struct wake_list woken = {0};
    wf_lock(&watch->lock);
    if (!watch->heaps && wf_has_heavy_fence() && !load_relaxed(&wf_tracer))
        store_relaxed(&weft_unwatched_[index], 1);
    void **link = heap_of(watch, p);
    for (struct waiter *first; (first = *link) && first->object == p && number_of(first) <= n;) {
        change_heap(link, wf_heap_remove, first);
        waiter_serve(first, &woken);
    }
    unlock(watch);
    wake_all(current_worker(), &woken);
}

void(weft_progress_set)(weft_progress *p, uint64_t n)
{
    if (n < load_relaxed(&p->value_))
        wf_fatal("weft_progress_set: the number is lower than before");
    weft_progress_announce_(p, n);
}

uint64_t weft_progress_value(const weft_progress *p)
{
    return load_acquire(&p->value_);
}

/* ---- Waiters ---- */

/* Returns false if a writer has taken the waiter out, and may yet wake it. */
static bool leave(struct watch *watch, struct waiter *waiter)
{
    wf_lock(&watch->lock);
    bool left = !waiter->served;
    if (left)
        change_heap(heap_of(watch, waiter->object), wf_heap_remove, waiter);
    unlock(watch);
    return left;
}

/* A wake-up may come from the writer of an earlier progress at this address. */
static NOINLINE int wait_in_table(weft_progress *p, uint64_t n, int64_t deadline, const char *call)
{
    size_t index = weft_watch_index_(p);
    struct watch *watch = &watches[index];
    while (load_acquire(&p->value_) < n) {
        if (deadline_has_passed(deadline))
            return -ETIMEDOUT;
        struct worker *w = current_worker();
        struct waiter waiter;
        waiter_init_unpolled(&waiter, w, call, p, deadline);
        waiter.by_value.key = key_of(n);
        wf_lock(&watch->lock);
        change_heap(heap_of(watch, p), wf_heap_insert, &waiter);
        if (load_relaxed(&weft_unwatched_[index])) {
            store_relaxed(&weft_unwatched_[index], 0);
            wf_fence_all();
        }
        unlock(watch);
        fence_full(); /* the waiter's fence */
        if (load_acquire(&p->value_) >= n && leave(watch, &waiter))
            break;
        if (!wf_park(w, &waiter))
            (void)leave(watch, &waiter);
    }
    note(EVENT_REACH, (uintptr_t)p, negated(n));
    return 0;
}

void(weft_progress_wait)(weft_progress *p, uint64_t n)
{
    struct worker *w = current_worker();
    if (load_acquire(&p->value_) >= n) {
        note(EVENT_REACH, (uintptr_t)p, negated(n));
        pass_wait(w, WEFT_FOREVER);
        return;
    }
    if (likely(w)) {
        struct waiter waiter;
        waiter_describe(&waiter, w, "weft_progress_wait", p, WEFT_FOREVER);
        waiter.by_value.key = key_of(n);
        if (likely(wf_park_polling(w, &p->value_, n)))
            return;
    }
    wait_in_table(p, n, WEFT_FOREVER, "weft_progress_wait");
}

int weft_progress_wait_until(weft_progress *p, uint64_t n, int64_t deadline)
{
    return wait_in_table(p, n, deadline, "weft_progress_wait_until");
}
