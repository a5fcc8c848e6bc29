/* A bounded, lock-free queue of tasks. Its owner pushes, and takes from either
 * end; thieves take the oldest.
 *
 * Tasks have consecutive indices. Whoever swaps a slot's ticket from index + 1 to
 * 0 has that task. As the contest is in the slot, the owner's end is its own,
 * and a steal moves one cache line from the owner to the thief.
 */
#ifndef WEFT_RING_H
#define WEFT_RING_H

#include "sched/task.h"

struct ring {
    /* Released by whoever took the oldest task, once it has no more use for the
     * slot. The owner acquires it before it fills that slot again. */
    OWN_LINES uint64_t oldest;
    OWN_LINES struct slot slots[RING_SLOTS];
};

/* The owner's part, which no thief reads. */
struct ring_end {
    struct ring *ring;
    uint64_t next;  /* the index of the next push */
    uint64_t floor; /* tasks below this index are known to be taken */
    uint64_t limit; /* slots below this index are known to be free */
};

static inline struct slot *ring_slot(struct ring *ring, uint64_t index)
{
    return &ring->slots[index % RING_SLOTS];
}

static inline bool ring_holds(struct ring *ring, uint64_t index)
{
    return load_acquire(&ring_slot(ring, index)->ticket) == index + 1;
}

static inline bool ring_claim(struct ring *ring, uint64_t index)
{
    return compare_and_swap(&ring_slot(ring, index)->ticket, index + 1, 0);
}

/* ---- The owner. A task that it takes stays valid until its next push. ---- */

static inline bool ring_may_hold_tasks(const struct ring_end *end)
{
    return end->next != end->floor;
}

/* Returns the task to fill in before ring_publish, or NULL if the ring is full. */
static inline struct task *ring_reserve(struct ring_end *end)
{
    if (unlikely(end->next == end->limit)) {
        end->limit = load_acquire(&end->ring->oldest) + RING_SLOTS;
        if (end->next == end->limit)
            return NULL;
    }
    return &ring_slot(end->ring, end->next)->task;
}

static inline void ring_publish(struct ring_end *end)
{
    uint64_t index = end->next++;
    store_release(&ring_slot(end->ring, index)->ticket, index + 1);
}

/* Whether the newest task, unless it has been stolen, counts on `done`. NULL matches any. */
static inline bool ring_ends_with(const struct ring_end *end, const void *done)
{
    return ring_may_hold_tasks(end) &&
           (!done || ring_slot(end->ring, end->next - 1)->task.call.done == done);
}

static inline const struct task *ring_take_newest(struct ring_end *end, const void *done)
{
    if (!ring_ends_with(end, done))
        return NULL;
    uint64_t index = end->next - 1;
    if (unlikely(!ring_claim(end->ring, index))) {
        end->floor = end->next; /* thieves take in order */
        return NULL;
    }
    end->next = index;
    return &ring_slot(end->ring, index)->task;
}

/* Does not take it. */
static inline const struct task *ring_oldest(struct ring_end *end)
{
    if (!ring_may_hold_tasks(end))
        return NULL;
    uint64_t index = load_acquire(&end->ring->oldest);
    end->floor = index > end->floor ? index : end->floor;
    return ring_may_hold_tasks(end) ? &ring_slot(end->ring, end->floor)->task : NULL;
}

/* Also fails while a thief is copying the oldest task. */
static inline const struct task *ring_take_oldest(struct ring_end *end)
{
    const struct task *task = ring_oldest(end);
    if (!task || load_acquire(&end->ring->oldest) != end->floor ||
        !ring_claim(end->ring, end->floor))
        return NULL;
    store_release(&end->ring->oldest, ++end->floor);
    return task;
}

/* ---- Any thread ---- */

/* Writes nothing while the ring is empty, so it can be polled. */
static inline bool ring_steal(struct ring *ring, struct task *out)
{
    uint64_t index = load_acquire(&ring->oldest);
    if (!ring_holds(ring, index) || !ring_claim(ring, index))
        return false;
    *out = ring_slot(ring, index)->task;
    store_release(&ring->oldest, index + 1);
    return true;
}

/* Unlike a failed ring_steal, this misses no task behind a steal in progress. */
static inline bool ring_is_empty(struct ring *ring)
{
    uint64_t index = load_acquire(&ring->oldest);
    return !ring_holds(ring, index) && !ring_holds(ring, index + 1) &&
           load_acquire(&ring->oldest) == index;
}

#endif
