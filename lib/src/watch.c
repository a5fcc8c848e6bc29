#include "watch.h"

#include "counter.h"
#include "ready.h"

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

struct fiber *wf_watch_steal(struct watch *watch)
{
    if (watch_is_empty(watch) || !latch_try_close(&watch->latch))
        return NULL;
    struct fiber *fiber = NULL;
    uint32_t tail = load_acquire(&watch->tail);
    for (uint32_t at = load_relaxed(&watch->head); at != tail && !fiber; at++)
        if (!watch_entry(watch, at)->placed && watched_has_fired(watch_entry(watch, at)))
            fiber = watch_remove(watch, at);
    latch_open(&watch->latch);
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
