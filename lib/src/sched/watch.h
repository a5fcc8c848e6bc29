/* The watch: fibers that parked on this worker, each with a word that changes
 * when its wait is over.
 *
 * Their wakers queue nothing. So such a fiber resumes where its stack is cached,
 * and a dependency between two cores moves the awaited object's line and no other.
 * The word may be freed once its fiber resumes, so it is read only under the latch.
 */
#ifndef WEFT_WATCH_H
#define WEFT_WATCH_H

#include "sched/state.h"

static inline struct watched *watch_entry(struct watch *watch, uint32_t position)
{
    return &watch->entries[position % WATCH_SLOTS];
}

static inline bool watch_is_empty(const struct watch *watch)
{
    return load_relaxed(&watch->head) == load_relaxed(&watch->tail);
}

static inline bool watched_has_fired(const struct watched *entry)
{
    uint64_t word = load_acquire(entry->word);
    return word != entry->unchanged && word != LATCH_CLOSED;
}

/* With the latch. Closes the gap from the old end, which the owner's append leaves alone. */
static inline struct fiber *watch_remove(struct watch *watch, uint32_t position)
{
    struct fiber *fiber = watch_entry(watch, position)->fiber;
    uint32_t head = load_relaxed(&watch->head);
    for (; position != head; position--)
        *watch_entry(watch, position) = *watch_entry(watch, position - 1);
    store_release(&watch->head, head + 1);
    return fiber;
}

/* ---- The owner ---- */

/* Whether the running job can be watched. */
static inline bool watch_accepts(const struct worker *w)
{
    return w->fiber->job->level == LEVEL_NORMAL && may_run_on(w->fiber->job, w) &&
           w->watch.tail - load_acquire(&w->watch.head) < WATCH_SLOTS;
}

/* Must come before any waker can find the waiter, or its notice could be too early. */
static inline void watch_add(struct worker *w, const uint64_t *word, uint64_t unchanged)
{
    struct watch *watch = &w->watch;
    *watch_entry(watch, watch->tail) = (struct watched){
        .word = word,
        .unchanged = unchanged,
        .fiber = w->fiber,
        .placed = w->fiber->job->place != PLACE_ANY,
    };
    store_release(&watch->tail, watch->tail + 1);
}

/* Takes the oldest fiber whose wait is over. */
static inline struct fiber *watch_take(struct worker *w)
{
    struct watch *watch = &w->watch;
    if (watch_is_empty(watch))
        return NULL;
    if (!w->alone)
        latch_close(&watch->latch);
    struct fiber *fiber = NULL;
    for (uint32_t at = load_relaxed(&watch->head); at != watch->tail && !fiber; at++)
        if (watched_has_fired(watch_entry(watch, at)))
            fiber = watch_remove(watch, at);
    watch->likely_next = watch_entry(watch, load_relaxed(&watch->head))->word;
    latch_open(&watch->latch);
    return fiber;
}

/* Stops watching the entries before `position`: from now on their wakers queue them. */
void wf_watch_evict(struct worker *w, uint32_t position);

/* ---- Other workers ---- */

/* Takes a fiber whose wait is over and that may move. A `thief` that is named may
 * pass over some for one that suits it better. */
struct fiber *wf_watch_steal(struct watch *watch, struct worker *thief);
/* Unlike a failed steal, this misses nothing behind a closed latch. */
bool wf_watch_is_quiet(struct watch *watch);

#endif
