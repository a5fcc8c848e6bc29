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

static bool same_wait(const struct watched *a, const struct watched *b)
{
    return a->fiber == b->fiber && a->word == b->word && a->unchanged == b->unchanged;
}

/* With the latch. `like` may be NULL. */
static bool find_stealable(struct watch *watch, const struct watched *like, uint32_t *position)
{
    uint32_t tail = load_acquire(&watch->tail);
    for (*position = load_relaxed(&watch->head); *position != tail; ++*position) {
        const struct watched *entry = watch_entry(watch, *position);
        if (!entry->placed && (!like || same_wait(entry, like)) && watched_has_fired(entry))
            return true;
    }
    return false;
}

bool wf_watch_peek(struct watch *watch, struct watched *out)
{
    if (watch_is_empty(watch) || !latch_try_close(&watch->latch))
        return false;
    uint32_t position;
    bool found = find_stealable(watch, NULL, &position);
    if (found)
        *out = *watch_entry(watch, position);
    latch_open(&watch->latch);
    return found;
}

bool wf_watch_steal(struct watch *watch, const struct watched *peeked)
{
    if (!latch_try_close(&watch->latch))
        return false;
    uint32_t position;
    bool found = find_stealable(watch, peeked, &position);
    if (found)
        watch_remove(watch, position);
    latch_open(&watch->latch);
    return found;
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
