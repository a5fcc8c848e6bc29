#include "sched/watch.h"

#include "sched/counter.h"
#include "sched/ready.h"

static bool take_first_before(struct watch *watch, uint32_t position, struct watched *out)
{
    if ((int32_t)(position - load_relaxed(&watch->head)) <= 0)
        return false;
    latch_close(&watch->latch);
    uint32_t head = load_relaxed(&watch->head);
    bool found = (int32_t)(position - head) > 0;
    if (found) {
        *out = *watch_entry(watch, head);
        watch_remove(watch, head);
    }
    latch_open(&watch->latch);
    return found;
}

void wf_watch_evict(struct worker *w, uint32_t position)
{
    struct watched entry;
    while (take_first_before(&w->watch, position, &entry)) {
        struct waiter *waiter = entry.fiber->waiter;
        bool still_waits = entry.word == &waiter->state
                               ? compare_and_swap(&waiter->state, WAITER_WATCHED, WAITER_PARKED)
                               : wf_counter_unseat(waiter, entry.unchanged);
        if (!still_waits)
            ready_resume(w, entry.fiber, RING_WOKEN);
    }
}

/* ---- Stealing ----
 *
 * Each dependency between two workers costs cache misses. So a thief that has
 * lately had a choice wants a fiber that wakes one of its own, and lets a few looks
 * pass for it. Chains of jobs then stay in one piece on each worker.
 */

enum { CHOOSY_STEALS = 16, MOST_REFUSALS = 4 };

struct words {
    const void *of[WATCH_SLOTS];
    size_t count;
};

static void list_words(struct watch *watch, struct words *words)
{
    latch_close(&watch->latch);
    for (uint32_t at = load_relaxed(&watch->head); at != watch->tail; at++)
        words->of[words->count++] = watch_entry(watch, at)->word;
    latch_open(&watch->latch);
}

static bool signals_any(const struct fiber *fiber, const struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (words->of[i] == fiber->signalled[0] || words->of[i] == fiber->signalled[1])
            return true;
    return false;
}

/* Takes the oldest fiber that signals one of `wanted`, or if that is empty, the oldest. */
static struct fiber *steal_among(struct watch *watch, const struct words *wanted, int *ready)
{
    if (!latch_try_close(&watch->latch))
        return NULL;
    uint32_t tail = load_acquire(&watch->tail);
    uint32_t chosen = tail;
    for (uint32_t at = load_relaxed(&watch->head); at != tail; at++) {
        const struct watched *entry = watch_entry(watch, at);
        if (entry->placed || !watched_has_fired(entry))
            continue;
        ++*ready;
        if (chosen == tail && (wanted->count == 0 || signals_any(entry->fiber, wanted)))
            chosen = at;
    }
    struct fiber *fiber = chosen == tail ? NULL : watch_remove(watch, chosen);
    latch_open(&watch->latch);
    return fiber;
}

struct fiber *wf_watch_steal(struct watch *watch, struct worker *thief)
{
    if (watch_is_empty(watch))
        return NULL;
    struct habits *habits = thief ? &thief->habits : NULL;
    struct words wanted;
    wanted.count = 0;
    if (habits && habits->choosy > 0 && habits->refusals < MOST_REFUSALS)
        list_words(&thief->watch, &wanted);
    int ready = 0;
    struct fiber *fiber = steal_among(watch, &wanted, &ready);
    if (habits && ready > 0) {
        habits->choosy = ready > 1 ? CHOOSY_STEALS : habits->choosy - (fiber && habits->choosy > 0);
        habits->refusals = fiber ? 0 : habits->refusals + 1;
    }
    return fiber;
}

bool wf_watch_is_quiet(struct watch *watch)
{
    if (watch_is_empty(watch))
        return true;
    latch_close(&watch->latch);
    bool quiet = true;
    uint32_t tail = load_acquire(&watch->tail);
    for (uint32_t at = load_relaxed(&watch->head); at != tail && quiet; at++) {
        const struct watched *entry = watch_entry(watch, at);
        quiet = entry->placed || load_acquire(entry->word) == entry->unchanged;
    }
    latch_open(&watch->latch);
    return quiet;
}
