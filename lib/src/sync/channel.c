/* Channels: a ring of slots, each with a stamp that says for which lap it is empty or full.
 *
 * While items stream, a sender claims a slot by one swap on the tail, and a receiver by one on
 * the head, so the two ends share only the slots. Whoever cannot go on freezes both ends, and from
 * then on all calls take the latch. There an item goes straight to or from a waiter's own memory,
 * so a woken waiter has nothing left to do on the channel. The ends thaw once an item lies in a
 * slot and nobody waits.
 */
#include <string.h>

#include "os/fatal.h"
#include "sync/waitlist.h"

/* An end is a multiple of `lap`, plus twice an index, plus this. */
#define FROZEN UINT64_C(1)
/* A stamp is a multiple of `lap`, plus this. */
enum state { EMPTY, FULL };

struct end {
    OWN_LINES uint64_t position;
};

struct weft_channel {
    weft_waitlist list; /* senders or receivers, never both; its latch guards the flags */
    bool senders_wait, closed, frozen;
    OWN_LINES size_t item_size, capacity, stride;
    uint64_t lap;
    struct end ends[2]; /* by the state of the slots that they take: the tail, and the head */
    char slots[];
};

int weft_channel_create(weft_channel **out, size_t item_size, size_t capacity)
{
    if (!out || item_size == 0)
        return -EINVAL;
    size_t stride = (item_size / sizeof(uint64_t) + 1 + (item_size % sizeof(uint64_t) != 0)), bytes;
    if (__builtin_mul_overflow(stride, sizeof(uint64_t), &stride) ||
        __builtin_mul_overflow(stride, capacity, &bytes) || bytes > PTRDIFF_MAX / 2)
        return -ENOMEM;
    size_t align = _Alignof(weft_channel);
    weft_channel *c = wf_allocate_aligned(align, (sizeof *c + bytes + align - 1) / align * align);
    if (!c)
        return -ENOMEM;
    *c = (weft_channel){.item_size = item_size,
                        .capacity = capacity,
                        .stride = stride,
                        .lap = 2,
                        .frozen = true,
                        .ends = {{FROZEN}, {FROZEN}}};
    while (c->lap < 2 * (uint64_t)capacity)
        c->lap *= 2;
    for (size_t at = 0; at < bytes; at += stride)
        memset(&c->slots[at], 0, sizeof(uint64_t));
    *out = c;
    return 0;
}

void weft_channel_destroy(weft_channel *c)
{
    if (!c)
        return;
    waitlist_close(&c->list); /* whoever thawed the ends may have yet to open it */
    if (waitlist_first(&c->list))
        wf_fatal("weft_channel_destroy: the channel still has waiters");
    wf_free_aligned(c);
}

/* ---- Slots. Sending takes an empty one, and receiving a full one. ---- */

static inline size_t index_at(const weft_channel *c, uint64_t position)
{
    return (size_t)((position & (c->lap - 1)) / 2);
}

static inline uint64_t *stamp_at(weft_channel *c, uint64_t position)
{
    return (uint64_t *)(void *)&c->slots[index_at(c, position) * c->stride];
}

static inline uint64_t lap_at(const weft_channel *c, uint64_t position)
{
    return position & -c->lap;
}

static inline uint64_t after(const weft_channel *c, uint64_t position)
{
    return index_at(c, position) + 1 < c->capacity
               ? position + 2
               : lap_at(c, position) + c->lap + (position & FROZEN);
}

static inline bool slot_is(weft_channel *c, uint64_t position, enum state state)
{
    return load_acquire(stamp_at(c, position)) == lap_at(c, position) + state;
}

static inline void copy_item(const weft_channel *c, void *to, const void *from)
{
    if (c->item_size == sizeof(void *))
        memcpy(to, from, sizeof(void *)); /* the usual size, without a call */
    else
        memcpy(to, from, c->item_size);
}

/* The caller has claimed the slot. The new stamp is its last touch of the channel. */
static ALWAYS_INLINE void move_item(weft_channel *c, uint64_t position, enum state takes,
                                    void *item)
{
    uint64_t *stamp = stamp_at(c, position);
    copy_item(c, takes == EMPTY ? stamp + 1 : item, takes == EMPTY ? item : stamp + 1);
    uint64_t next = lap_at(c, position) + (takes == EMPTY ? FULL : c->lap);
    if (unlikely(load_relaxed(&wf_tracer))) {
        note(EVENT_TAKE, SUBJECT(stamp, lap_at(c, position) + takes), 1);
        note(EVENT_GIVE, SUBJECT(stamp, next), 1);
    }
    store_release(stamp, next);
}

/* ---- Streaming ---- */

static ALWAYS_INLINE bool try_to_stream(weft_channel *c, enum state takes, void *item)
{
    uint64_t *end = &c->ends[takes].position;
    uint64_t position = load_relaxed(end);
    if ((position & FROZEN) || !slot_is(c, position, takes) ||
        !compare_and_swap(end, position, after(c, position)))
        return false;
    move_item(c, position, takes, item);
    return true;
}

/* Waits a little for a rival at this end, and for the other end too if the worker has nothing
 * better to do. Returns whether that has moved the item. */
static NOINLINE bool linger(weft_channel *c, enum state takes, void *item, int64_t deadline)
{
    struct worker *w = current_worker();
    for (int looks = 0; looks < CHANNEL_LOOKS; looks++) {
        uint64_t position = load_relaxed(&c->ends[takes].position);
        bool ready = slot_is(c, position, takes);
        if ((position & FROZEN) && (ready || load_relaxed(&c->list.first_)))
            break;
        if (!ready && position == load_relaxed(&c->ends[takes].position) &&
            (deadline <= 0 || (w && wf_other_work(w) != OTHER_WORK_NONE)))
            break;
        for (int pauses = CHANNEL_PAUSES << looks; pauses > 0; pauses--)
            cpu_relax();
        if (try_to_stream(c, takes, item))
            return true;
    }
    return false;
}

/* ---- With the latch ---- */

static inline void close_and_freeze(weft_channel *c)
{
    waitlist_close(&c->list);
    if (unlikely(!c->frozen)) {
        c->frozen = true;
        fetch_or(&c->ends[EMPTY].position, FROZEN);
        fetch_or(&c->ends[FULL].position, FROZEN);
    }
}

static inline size_t count_items(const weft_channel *c)
{
    uint64_t tail = load_relaxed(&c->ends[EMPTY].position);
    uint64_t head = load_relaxed(&c->ends[FULL].position);
    return index_at(c, tail) - index_at(c, head) +
           (lap_at(c, tail) == lap_at(c, head) ? 0 : c->capacity);
}

static inline void move_frozen(weft_channel *c, enum state takes, void *item)
{
    uint64_t *end = &c->ends[takes].position;
    uint64_t position = load_relaxed(end);
    for (unsigned steps = 0; unlikely(!slot_is(c, position, takes));)
        wf_back_off(&steps); /* a caller that claimed it before the freeze is still copying */
    store_relaxed(end, after(c, position));
    move_item(c, position, takes, item);
}

static inline void thaw_and_open(weft_channel *c, size_t count, const struct wake_list *woken)
{
    if (count > 0 && c->capacity > 1 && !c->closed && !waitlist_first(&c->list)) {
        c->frozen = false;
        for (struct end *end = c->ends; end < c->ends + 2; end++)
            store_release(&end->position, load_relaxed(&end->position) & ~FROZEN);
    }
    waitlist_open_and_wake(&c->list, woken);
}

static NOINLINE int send_slowly(weft_channel *c, void *item, int64_t deadline, const char *call)
{
    if (c->capacity > 1 && !load_relaxed(&c->list.first_) && linger(c, EMPTY, item, deadline))
        return 0;
    struct wake_list woken = {0};
    close_and_freeze(c);
    const struct waiter *receiver = c->senders_wait ? NULL : waitlist_first(&c->list);
    size_t count = receiver ? 0 : count_items(c);
    int result = c->closed ? -EPIPE : 0;
    if (receiver) {
        copy_item(c, receiver->item, item);
        waitlist_serve_first(&c->list, 0, &woken);
    } else if (!result && count++ < c->capacity) {
        move_frozen(c, EMPTY, item);
    } else if (!result) {
        c->senders_wait = true;
        note(EVENT_GIVE, SUBJECT(c, item), 1);
        return waitlist_wait(&c->list, item, deadline, call);
    }
    thaw_and_open(c, count, &woken);
    return result;
}

static NOINLINE int receive_slowly(weft_channel *c, void *item, int64_t deadline, const char *call)
{
    if (c->capacity > 1 && !load_relaxed(&c->list.first_) && linger(c, FULL, item, deadline))
        return 0;
    struct wake_list woken = {0};
    int result = 0;
    close_and_freeze(c);
    const struct waiter *sender = c->senders_wait ? waitlist_first(&c->list) : NULL;
    size_t count = count_items(c);
    if (sender)
        note(EVENT_TAKE, SUBJECT(c, sender->item), 1);
    if (count > 0) {
        move_frozen(c, FULL, item);
        if (sender)
            move_frozen(c, EMPTY, sender->item);
    } else if (sender) {
        copy_item(c, item, sender->item);
    } else if (c->closed) {
        note(EVENT_TAKE, (uintptr_t)c, 1);
        result = -EPIPE;
    } else {
        c->senders_wait = false;
        return waitlist_wait(&c->list, item, deadline, call);
    }
    if (sender)
        waitlist_serve_first(&c->list, 0, &woken);
    thaw_and_open(c, count, &woken);
    return result;
}

/* ---- The calls ---- */

static ALWAYS_INLINE int send_item(weft_channel *c, const void *item, int64_t deadline,
                                   const char *call)
{
    return try_to_stream(c, EMPTY, (void *)item) ? 0 : send_slowly(c, (void *)item, deadline, call);
}

static ALWAYS_INLINE int receive_item(weft_channel *c, void *item, int64_t deadline,
                                      const char *call)
{
    return try_to_stream(c, FULL, item) ? 0 : receive_slowly(c, item, deadline, call);
}

int weft_channel_send(weft_channel *c, const void *item)
{
    return send_item(c, item, WEFT_FOREVER, "weft_channel_send");
}

int weft_channel_send_until(weft_channel *c, const void *item, int64_t deadline)
{
    return send_item(c, item, deadline, "weft_channel_send_until");
}

int weft_channel_receive(weft_channel *c, void *item)
{
    return receive_item(c, item, WEFT_FOREVER, "weft_channel_receive");
}

int weft_channel_receive_until(weft_channel *c, void *item, int64_t deadline)
{
    return receive_item(c, item, deadline, "weft_channel_receive_until");
}

void weft_channel_close(weft_channel *c)
{
    struct wake_list woken = {0};
    close_and_freeze(c);
    c->closed = true;
    note(EVENT_GIVE, (uintptr_t)c, INT64_MAX);
    waitlist_serve_all(&c->list, -EPIPE, &woken);
    waitlist_open_and_wake(&c->list, &woken);
}
