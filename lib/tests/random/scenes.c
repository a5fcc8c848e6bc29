#include "program.h"

#include <stdlib.h>

/* Repeats a call that has a deadline, in `tries`, for as long as it times out. */
#define PERSIST(status, call)                                                                      \
    for (int tries = 0; ((status) = (call)) == -ETIMEDOUT;)                                        \
    tries++

typedef struct stage {
    int steps;
    weft_mutex mutex;
    weft_cond cond;
    weft_semaphore semaphore;
    weft_event event;
    weft_barrier barrier;
    weft_counter counter;
    weft_progress progress;
    weft_channel *channel;
    int value;
    int of_seat[2][MAX_CAST];
    atomic_int tally;
} stage;

static void just_digress(actor *a)
{
    digress(a);
    digress(a);
}

static void fork_and_join(actor *director, stage *s, int cast)
{
    perform(director, cast, just_digress, s);
}

static void digress_as_half(void *half)
{
    just_digress(half);
    ((actor *)half)->runs++;
}

static void split_in_two(actor *director, stage *s, int cast)
{
    if (!weft_current()) {
        fork_and_join(director, s, cast);
        return;
    }
    actor halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = (actor){.random = next_random(director), .budget = director->budget * 3 / 4};
    atomic_fetch_add_explicit(&forks, 1, memory_order_relaxed);
    weft_join(digress_as_half, &halves[0], digress_as_half, &halves[1]);
    CHECK(halves[0].runs == 1 && halves[1].runs == 1);
}

static void pass_the_baton(actor *a)
{
    stage *s = a->scene;
    for (int turn = a->seat; turn < s->steps * a->cast_size; turn += a->cast_size) {
        int status = 0;
        if (pick(a, 2))
            weft_progress_wait(&s->progress, (uint64_t)turn);
        else
            PERSIST(status, weft_progress_wait_until(&s->progress, (uint64_t)turn,
                                                     pick_deadline(a, tries)));
        CHECK_OK(status);
        CHECK_EQ(s->value++, turn);
        weft_progress_set(&s->progress, (uint64_t)turn + 1);
        digress(a);
    }
}

static void relay(actor *director, stage *s, int cast)
{
    perform(director, cast, pass_the_baton, s);
    CHECK_EQ(s->value, s->steps * cast);
}

typedef struct loop {
    actor model;
    size_t batch;
    unsigned char runs[256];
} loop;

static void run_range(size_t begin, size_t end, void *arg)
{
    loop *l = arg;
    atomic_fetch_add_explicit(&jobs_started, 1, memory_order_relaxed);
    CHECK(begin < end && (l->batch == 0 || end - begin <= l->batch));
    for (size_t i = begin; i < end; i++) {
        actor index = {.random = l->model.random + i, .budget = l->model.budget};
        digress(&index);
        l->runs[i]++;
    }
}

static void parallel_loop(actor *director, stage *s, int cast)
{
    int count = pick(director, cast * 20);
    loop l = {.model = {.random = next_random(director), .budget = director->budget / (count + 1)},
              .batch = (size_t)pick(director, 5)};
    const weft_loop later = {run_range, &l, (size_t)count, 0, l.batch, pick_priority(director),
                             NULL};
    if (pick(director, 4) > 0 && weft_current()) {
        weft_for(later.count, later.most, later.priority, run_range, &l);
    } else {
        atomic_fetch_add_explicit(&forks, 1, memory_order_relaxed);
        CHECK_OK(weft_submit_for(scheduler, &later, &s->counter));
        weft_wait(&s->counter, 0);
    }
    for (int i = 0; i < (int)sizeof l.runs; i++)
        CHECK_EQ(l.runs[i], i < count);
}

static void add_under_mutex(actor *a)
{
    stage *s = a->scene;
    for (int step = 0; step < s->steps; step++) {
        int status = 0;
        if (pick(a, 2))
            weft_mutex_lock(&s->mutex);
        else
            PERSIST(status, weft_mutex_lock_until(&s->mutex, pick_deadline(a, tries)));
        CHECK_OK(status);
        int before = s->value;
        digress(a);
        s->value = before + 1;
        weft_mutex_unlock(&s->mutex);
    }
}

static void contend_for_mutex(actor *director, stage *s, int cast)
{
    perform(director, cast, add_under_mutex, s);
    CHECK_EQ(s->value, cast * s->steps);
}

/* Even seats give and odd seats take; with an odd cast the last one stands by. */
static bool is_spare(const actor *a)
{
    return a->seat == a->cast_size - 1 && a->seat % 2 == 0;
}

static void trade_under_cond(actor *a)
{
    stage *s = a->scene;
    for (int step = 0; step < s->steps && !is_spare(a); step++) {
        digress(a);
        actor patience = {.random = next_random(a)};
        bool gives = a->seat % 2 == 0;
        weft_mutex_lock(&s->mutex);
        for (int tries = 0; !gives && s->value == 0; tries++)
            weft_cond_wait_until(&s->cond, &s->mutex, pick_deadline(&patience, tries));
        s->value += gives ? 1 : -1;
        weft_mutex_unlock(&s->mutex);
        if (gives)
            (pick(a, 4) ? weft_cond_signal : weft_cond_broadcast)(&s->cond);
    }
}

static void trade_by_cond(actor *director, stage *s, int cast)
{
    perform(director, cast, trade_under_cond, s);
    CHECK_EQ(s->value, 0);
}

static void borrow_token(actor *a)
{
    stage *s = a->scene;
    for (int step = 0; step < s->steps; step++) {
        int status;
        PERSIST(status, weft_semaphore_acquire_until(&s->semaphore, pick_deadline(a, tries)));
        CHECK_OK(status);
        CHECK_LT(atomic_fetch_add_explicit(&s->tally, 1, memory_order_relaxed), s->value);
        if (s->value == 1)
            s->of_seat[0][0]++;
        digress(a);
        atomic_fetch_sub_explicit(&s->tally, 1, memory_order_relaxed);
        weft_semaphore_release(&s->semaphore, 1);
    }
}

static void share_tokens(actor *director, stage *s, int cast)
{
    s->value = 1 + pick(director, 3);
    weft_semaphore_release(&s->semaphore, s->value);
    perform(director, cast, borrow_token, s);
    for (int token = 0; token <= s->value; token++)
        CHECK_EQ(weft_semaphore_acquire_until(&s->semaphore, 0), token < s->value ? 0 : -ETIMEDOUT);
}

static void announce_or_listen(actor *a)
{
    stage *s = a->scene;
    digress(a);
    if (a->seat == s->steps % a->cast_size) {
        s->value = 1;
        weft_event_set(&s->event);
    }
    int status;
    PERSIST(status, weft_event_wait_until(&s->event, pick_deadline(a, tries)));
    CHECK_OK(status);
    CHECK_EQ(s->value, 1);
}

static void announce(actor *director, stage *s, int cast)
{
    perform(director, cast, announce_or_listen, s);
}

static void keep_in_step(actor *a)
{
    stage *s = a->scene;
    for (int step = 1; step <= s->steps; step++) {
        int status;
        digress(a);
        s->of_seat[step % 2][a->seat] = step;
        PERSIST(status, weft_barrier_wait_until(&s->barrier, pick_deadline(a, tries)));
        atomic_fetch_add_explicit(&s->tally, status, memory_order_relaxed);
        CHECK_EQ(s->of_seat[step % 2][pick(a, a->cast_size)], step);
    }
}

static void march(actor *director, stage *s, int cast)
{
    CHECK_OK(weft_barrier_init(&s->barrier, (size_t)cast));
    perform(director, cast, keep_in_step, s);
    CHECK_EQ(s->tally, s->steps);
}

static void take_turns(actor *a)
{
    stage *s = a->scene;
    for (int step = 0; step < s->steps; step++) {
        int turn = step * a->cast_size + a->seat;
        int status = 0;
        digress(a);
        if (pick(a, 4))
            weft_wait(&s->counter, -turn);
        else
            PERSIST(status, weft_wait_until(&s->counter, -turn, pick_deadline(a, tries)));
        CHECK_OK(status);
        CHECK_EQ(s->value++, turn);
        weft_counter_add(&s->counter, -1);
    }
}

static void wavefront(actor *director, stage *s, int cast)
{
    perform(director, cast, take_turns, s);
    CHECK_EQ(weft_counter_value(&s->counter), -cast * s->steps);
}

typedef struct letter {
    int sender;
    int number;
} letter;

static void send_letters(actor *a, stage *s)
{
    for (letter l = {a->seat, 1}; l.number <= s->steps; l.number++) {
        int status;
        digress(a);
        PERSIST(status, weft_channel_send_until(s->channel, &l, pick_deadline(a, tries)));
        CHECK_OK(status);
    }
    if (++s->tally == (a->cast_size + 1) / 2)
        weft_channel_close(s->channel);
}

static void receive_letters(actor *a, stage *s)
{
    int last_from[MAX_CAST] = {0};
    for (;;) {
        letter l;
        int status;
        PERSIST(status, weft_channel_receive_until(s->channel, &l, pick_deadline(a, tries)));
        if (status == -EPIPE)
            return;
        CHECK_OK(status);
        CHECK_LT(last_from[l.sender], l.number);
        last_from[l.sender] = l.number;
        s->of_seat[0][a->seat] += l.number;
        digress(a);
    }
}

static void send_or_receive(actor *a)
{
    (a->seat % 2 ? receive_letters : send_letters)(a, a->scene);
}

static void correspond(actor *director, stage *s, int cast)
{
    CHECK_OK(weft_channel_create(&s->channel, sizeof(letter), (size_t)pick(director, 4)));
    perform(director, cast, send_or_receive, s);
    weft_channel_destroy(s->channel);
    int sum = 0;
    for (int seat = 0; seat < cast; seat++)
        sum += s->of_seat[0][seat];
    CHECK_EQ(sum, (cast + 1) / 2 * s->steps * (s->steps + 1) / 2);
}

void play_a_scene(actor *director)
{
    static void (*const scenes[])(actor *, stage *, int) = {
        fork_and_join, fork_and_join, parallel_loop, contend_for_mutex, trade_by_cond,
        share_tokens,  announce,      march,         wavefront,         correspond,
        split_in_two,  split_in_two,  relay,
    };
    stage *s = calloc(1, sizeof *s);
    CHECK(s != NULL);
    s->steps = 1 + pick(director, 8);
    int cast = 2 + pick(director, pick(director, 2) ? 3 : MAX_CAST - 1);
    scenes[pick(director, COUNT_OF(scenes))](director, s, cast);
    free(s);
}
