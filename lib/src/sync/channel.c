/* Channels. An item goes straight to or from a waiter's own memory, so a woken
 * waiter has nothing left to do on the channel. */
#include <stdlib.h>
#include <string.h>

#include "os/fatal.h"
#include "sync/waitlist.h"

struct weft_channel {
    weft_waitlist list; /* senders or receivers, never both; its latch guards the rest */
    size_t item_size, capacity;
    size_t first, count;
    bool senders_wait, closed;
    char items[];
};

int weft_channel_create(weft_channel **out, size_t item_size, size_t capacity)
{
    if (!out || item_size == 0)
        return -EINVAL;
    size_t bytes;
    if (__builtin_mul_overflow(item_size, capacity, &bytes) || bytes > PTRDIFF_MAX / 2)
        return -ENOMEM;
    size_t lines = (sizeof **out + bytes + CACHE_LINE - 1) / CACHE_LINE;
    weft_channel *c = wf_allocate_aligned(CACHE_LINE, lines * CACHE_LINE);
    if (!c)
        return -ENOMEM;
    *c = (weft_channel){.item_size = item_size, .capacity = capacity};
    *out = c;
    return 0;
}

void weft_channel_destroy(weft_channel *c)
{
    if (c && load_relaxed(&c->list.first_))
        wf_fatal("weft_channel_destroy: the channel still has waiters");
    wf_free_aligned(c);
}

static inline void copy_item(const weft_channel *c, void *to, const void *from)
{
    if (c->item_size == sizeof(void *))
        memcpy(to, from, sizeof(void *)); /* the usual size, without a call */
    else
        memcpy(to, from, c->item_size);
}

static inline void put(weft_channel *c, const void *item)
{
    size_t at = c->first + c->count++;
    copy_item(c, &c->items[(at < c->capacity ? at : at - c->capacity) * c->item_size], item);
}

static inline void take(weft_channel *c, void *item)
{
    copy_item(c, item, &c->items[c->first * c->item_size]);
    c->first = c->first + 1 < c->capacity ? c->first + 1 : 0;
    c->count--;
}

static int send_item(weft_channel *c, const void *item, int64_t deadline, const char *call)
{
    struct wake_list woken = {0};
    int result = 0;
    waitlist_close(&c->list);
    const struct waiter *receiver = c->senders_wait ? NULL : waitlist_first(&c->list);
    if (c->closed) {
        result = -EPIPE;
    } else if (receiver) {
        copy_item(c, receiver->item, item);
        waitlist_serve_first(&c->list, 0, &woken);
    } else if (c->count < c->capacity) {
        put(c, item);
    } else {
        c->senders_wait = true;
        return waitlist_wait(&c->list, (void *)item, deadline, call);
    }
    waitlist_open_and_wake(&c->list, &woken);
    return result;
}

static int receive_item(weft_channel *c, void *item, int64_t deadline, const char *call)
{
    struct wake_list woken = {0};
    int result = 0;
    waitlist_close(&c->list);
    const struct waiter *sender = c->senders_wait ? waitlist_first(&c->list) : NULL;
    if (c->count > 0) {
        take(c, item);
        if (sender)
            put(c, sender->item);
    } else if (sender) {
        copy_item(c, item, sender->item);
    } else if (c->closed) {
        result = -EPIPE;
    } else {
        c->senders_wait = false;
        return waitlist_wait(&c->list, item, deadline, call);
    }
    if (sender)
        waitlist_serve_first(&c->list, 0, &woken);
    waitlist_open_and_wake(&c->list, &woken);
    return result;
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
    waitlist_close(&c->list);
    c->closed = true;
    waitlist_serve_all(&c->list, -EPIPE, &woken);
    waitlist_open_and_wake(&c->list, &woken);
}
