/* Channels. */
#include "case.h"

static weft_channel *new_channel(size_t item_size, size_t capacity)
{
    weft_channel *c = NULL;
    CHECK_OK(weft_channel_create(&c, item_size, capacity));
    return c;
}

ANY_CASE(channel, create_refuses_impossible_sizes)
{
    weft_channel *c = NULL;
    CHECK_EQ(weft_channel_create(&c, 0, 4), -EINVAL);
    CHECK_EQ(weft_channel_create(&c, SIZE_MAX / 2 + 1, 2), -ENOMEM);
    CHECK_EQ(weft_channel_create(&c, 1, SIZE_MAX), -ENOMEM);
    CHECK_EQ(weft_channel_create(&c, 16, SIZE_MAX / 16 + 2), -ENOMEM);
    CHECK(c == NULL);
    weft_channel_destroy(NULL);
}

static void fill_and_drain(size_t size, size_t capacity)
{
    weft_channel *c = new_channel(size, capacity);
    unsigned char item[301];
    size_t sent = 0;
    size_t received = 0;
    for (size_t round = 0; round < 7; round++) {
        for (; sent - received < capacity; sent++) {
            memset(item, (int)sent, size);
            CHECK_OK(weft_channel_send_until(c, item, 0));
        }
        CHECK_EQ(weft_channel_send_until(c, item, 0), -ETIMEDOUT);
        for (size_t i = 0; i <= round && received < sent; i++, received++) {
            memset(item, 0xee, sizeof item);
            CHECK_OK(weft_channel_receive_until(c, item, 0));
            CHECK(item[0] == received && item[size - 1] == received && item[size] == 0xee);
        }
    }
    CHECK_EQ(weft_channel_receive_until(c, item, 0), -ETIMEDOUT);
    weft_channel_destroy(c);
}

ANY_CASE(channel, holds_its_capacity_of_any_item_size_in_order)
{
    const size_t sizes[] = {1, 3, 4, 8, 16, 300};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t capacity = 0; capacity <= 5; capacity++)
            fill_and_drain(sizes[i], capacity);
}

ANY_CASE(channel, a_time_out_moves_nothing)
{
    weft_channel *c = new_channel(sizeof(int), 1);
    int item = 7;
    int64_t deadline = weft_now() + MILLISECOND;
    CHECK_EQ(weft_channel_receive_until(c, &item, deadline), -ETIMEDOUT);
    CHECK_LE(deadline, weft_now());
    CHECK_OK(weft_channel_send(c, &item));
    CHECK_EQ(weft_channel_send_until(c, &(int){8}, weft_now() + MILLISECOND), -ETIMEDOUT);
    CHECK_OK(weft_channel_receive(c, &item));
    CHECK_EQ(item, 7);
    CHECK_EQ(weft_channel_receive_until(c, &item, 0), -ETIMEDOUT);
    weft_channel_destroy(c);
}

ANY_CASE(channel, can_be_drained_after_closing)
{
    weft_channel *c = new_channel(sizeof(int), 4);
    int item = 0;
    CHECK_OK(weft_channel_send(c, &(int){1}));
    CHECK_OK(weft_channel_send(c, &(int){2}));
    weft_channel_close(c);
    weft_channel_close(c);
    CHECK_EQ(weft_channel_send(c, &(int){3}), -EPIPE);
    CHECK_EQ(weft_channel_send_until(c, &(int){3}, 0), -EPIPE);
    for (int expected = 1; expected <= 2; expected++) {
        CHECK_OK(weft_channel_receive(c, &item));
        CHECK_EQ(item, expected);
    }
    CHECK_EQ(weft_channel_receive(c, &item), -EPIPE);
    CHECK_EQ(weft_channel_receive_until(c, &item, 0), -EPIPE);
    weft_channel_destroy(c);
}

static void send_into_closing(void *channel)
{
    CHECK_EQ(weft_channel_send(channel, "x"), -EPIPE);
}

static void receive_from_closing(void *channel)
{
    char item;
    CHECK_EQ(weft_channel_receive(channel, &item), -EPIPE);
}

SOLO_CASE(channel, closing_wakes_senders_and_receivers)
{
    weft_channel *full = new_channel(1, 1);
    weft_channel *empty = new_channel(1, 1);
    weft_counter done = {0};
    CHECK_OK(weft_channel_send(full, "a"));
    for (int i = 0; i < 3; i++) {
        spawn_until_it_waits((weft_job){.fn = send_into_closing, .arg = full}, &done);
        spawn_until_it_waits((weft_job){.fn = receive_from_closing, .arg = empty}, &done);
    }
    weft_channel_close(full);
    weft_channel_close(empty);
    weft_wait(&done, 0);
    char item = 0;
    CHECK_OK(weft_channel_receive(full, &item));
    CHECK_EQ(item, 'a');
    receive_from_closing(full);
    weft_channel_destroy(full);
    weft_channel_destroy(empty);
}

static void send_letter(void *arg)
{
    entry *e = arg;
    CHECK_OK(weft_channel_send(e->object, &e->letter));
}

SOLO_CASE(channel, waiting_senders_keep_their_order)
{
    for (size_t capacity = 0; capacity <= 2; capacity++) {
        weft_channel *c = new_channel(1, capacity);
        diary received = {0};
        weft_counter done = {0};
        entry entries[5];
        line_up(entries, "abcde", (entry){.object = c}, send_letter, &done);
        CHECK_EQ(weft_counter_value(&done), 5 - capacity);
        for (int i = 0; i < 5; i++)
            CHECK_OK(weft_channel_receive(c, &received.text[i]));
        CHECK_DIARY(&received, "abcde");
        weft_wait(&done, 0);
        weft_channel_destroy(c);
    }
}

enum { SENDERS = 4 };

typedef struct message {
    int sender;
    int number;
} message;

typedef struct traffic {
    weft_channel *channel;
    atomic_int senders;
    atomic_int received;
    atomic_llong sum;
} traffic;

static void send_numbers(void *arg)
{
    traffic *t = arg;
    message m = {.sender = t->senders++};
    for (m.number = 1; m.number <= scaled(300); m.number++)
        CHECK_OK(weft_channel_send(t->channel, &m));
}

static void receive_numbers(void *arg)
{
    traffic *t = arg;
    int last[SENDERS] = {0};
    for (message m; weft_channel_receive(t->channel, &m) == 0;) {
        CHECK_LT(last[m.sender], m.number);
        last[m.sender] = m.number;
        t->received++;
        t->sum += m.number;
    }
}

ANY_CASE(channel, carries_each_item_once_among_many_jobs_and_threads)
{
    const size_t capacities[] = {0, 1, 16};
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        traffic t = {.channel = new_channel(sizeof(message), capacities[i])};
        weft_counter receivers = {0};
        pthread_t receiver = start_thread(receive_numbers, &t);
        pthread_t sender = start_thread(send_numbers, &t);
        spawn_many(3, receive_numbers, &t, &receivers);
        run_many(SENDERS - 1, send_numbers, &t);
        join_thread(sender);
        weft_channel_close(t.channel);
        weft_wait(&receivers, 0);
        join_thread(receiver);
        int each = scaled(300);
        CHECK_EQ(t.received, SENDERS * each);
        CHECK_EQ(t.sum, SENDERS * each * (each + 1) / 2);
        weft_channel_destroy(t.channel);
    }
}

typedef struct stream {
    weft_channel *channel;
    uint64_t count;
} stream;

/* Bursts and pauses at both ends take the channel between full, streaming and empty. */
static void send_in_bursts(void *arg)
{
    const stream *s = arg;
    for (uint64_t n = 0; n < s->count; n++) {
        const uint64_t item[3] = {n, ~n, 3 * n};
        CHECK_OK(weft_channel_send(s->channel, item));
        if (n % 4999 == 0)
            weft_sleep(100 * MICROSECOND);
    }
    weft_channel_close(s->channel);
}

ANY_CASE(channel, streams_whole_items_in_order_and_can_go_at_its_end)
{
    const size_t capacities[] = {2, 3, 64, 1000};
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        stream s = {.count = (uint64_t)scaled(i < 2 ? 4000 : 60000)};
        uint64_t item[3], next = 0;
        weft_counter done = {0};
        CHECK_OK(weft_channel_create(&s.channel, sizeof item, capacities[i]));
        spawn(send_in_bursts, &s, &done);
        for (; weft_channel_receive(s.channel, item) == 0; next++) {
            CHECK(item[0] == next && item[1] == ~next && item[2] == 3 * next);
            if (next % 7001 == 0)
                weft_sleep(100 * MICROSECOND);
        }
        weft_channel_destroy(s.channel);
        weft_wait(&done, 0);
        CHECK_EQ(next, s.count);
    }
}
