/* A bounded, lock-free queue of tasks. Its owner pushes, and takes from either
 * end; thieves take the oldest.
 *
 * Tasks have consecutive indices. Whoever swaps a slot's ticket from index + 1 to
 * 0 has that task. As the contest is in the slot, the owner's end is private,
 * and a steal moves one cache line from the owner to the thief.
 */
#ifndef WEFT_RING_H
#define WEFT_RING_H

#include "base/atomic.h"
#include "sched/task.h"

#ifndef RING_SLOTS
#define RING_SLOTS 128
#endif

struct slot {
    uint64_t ticket; /* released by ring_publish, acquired by the swap that takes it */
    struct task task;
} __attribute__((aligned(CACHE_LINE)));

struct ring {
    /* Released by whoever took the oldest task, once it has no more use for the
     * slot. The owner acquires it before it fills that slot again. */
    OWN_LINES uint64_t oldest;
    OWN_LINES struct slot slots[RING_SLOTS];
};

/* The owner's part, which lives with its other private state. */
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

/* `alone`: no other thread takes from this ring. */
static inline bool ring_claim(struct ring *ring, uint64_t index, bool alone)
{
    uint64_t *ticket = &ring_slot(ring, index)->ticket;
    if (!alone)
        return compare_and_swap(ticket, index + 1, 0);
    store_relaxed(ticket, 0);
    return true;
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

/* Takes the newest task; if `done` is given, only one that counts on it. */
static inline const struct task *ring_take_newest(struct ring_end *end, const weft_counter *done,
                                                  bool alone)
{
    if (!ring_may_hold_tasks(end))
        return NULL;
    uint64_t index = end->next - 1;
    const struct task *task = &ring_slot(end->ring, index)->task;
    if (done && task->done != done)
        return NULL;
    if (unlikely(!ring_claim(end->ring, index, alone))) {
        end->floor = end->next; /* thieves take in order */
        return NULL;
    }
    end->next = index;
    return task;
}

/* Also fails while a thief is copying the oldest task. */
static inline const struct task *ring_take_oldest(struct ring_end *end, bool alone)
{
    if (!ring_may_hold_tasks(end))
        return NULL;
    uint64_t index = load_acquire(&end->ring->oldest);
    end->floor = index > end->floor ? index : end->floor;
    if (index == end->next || !ring_claim(end->ring, index, alone))
        return NULL;
    store_release(&end->ring->oldest, index + 1);
    end->floor = index + 1;
    return &ring_slot(end->ring, index)->task;
}

/* ---- Any thread ---- */

/* Writes nothing while the ring is empty, so it can be polled. */
static inline bool ring_steal(struct ring *ring, struct task *out)
{
    uint64_t index = load_acquire(&ring->oldest);
    if (!ring_holds(ring, index) || !ring_claim(ring, index, false))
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
