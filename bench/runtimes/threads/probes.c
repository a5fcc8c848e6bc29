/* Each operation with POSIX threads, or with a bare futex where that is faster, and what the
 * machine itself charges. */
#include "runner/patterns.h"
#include "runtimes/threads/futex_gate.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

struct channel {
    pthread_mutex_t mutex;
    pthread_cond_t not_empty, not_full;
    unsigned sent, received;
    uint64_t items[CHANNEL_SLOTS];
};

static struct {
    PROBE_LINE struct futex_gate futex;
    sem_t semaphore;
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    bool open;
    struct channel channel;
} gates[3];

static PROBE_LINE pthread_barrier_t barrier;

static void enter_with(struct probe *p, int mutex_type)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, mutex_type);
    for (int i = 0; i < 3; i++) {
        sem_init(&gates[i].semaphore, 0, 0);
        pthread_mutex_init(&gates[i].mutex, &attributes);
        pthread_cond_init(&gates[i].cond, NULL);
        pthread_mutex_init(&gates[i].channel.mutex, &attributes);
        pthread_cond_init(&gates[i].channel.not_empty, NULL);
        pthread_cond_init(&gates[i].channel.not_full, NULL);
    }
    pthread_barrier_init(&barrier, NULL, 2);
    probe_measure(p);
}

static void enter(struct probe *p)
{
    enter_with(p, PTHREAD_MUTEX_DEFAULT);
}

static void enter_adaptive(struct probe *p)
{
    enter_with(p, PTHREAD_MUTEX_ADAPTIVE_NP);
}

static const struct probe_host posix = {enter, threads_together, threads_yield, NULL};
static const struct probe_host adaptive = {enter_adaptive, threads_together, threads_yield, NULL};

/* ---- Primitives ---- */

static void futex_signal(int gate)
{
    futex_gate_open(&gates[gate].futex);
}

static void futex_signal_second(void)
{
    futex_signal(1);
}

static void futex_wait(int gate)
{
    futex_gate_pass(&gates[gate].futex);
}

static void release(int gate)
{
    sem_post(&gates[gate].semaphore);
}

static void acquire(int gate)
{
    while (sem_wait(&gates[gate].semaphore) != 0)
        ;
}

static void acquire_in_time(int gate)
{
    static const struct timespec deadline = {.tv_sec = FAR_DEADLINE_NS / 1000000000};
    while (sem_clockwait(&gates[gate].semaphore, CLOCK_MONOTONIC, &deadline) != 0)
        ;
}

static void lock(int gate)
{
    pthread_mutex_lock(&gates[gate].mutex);
}

static void unlock(int gate)
{
    pthread_mutex_unlock(&gates[gate].mutex);
}

static void cond_signal(int gate)
{
    lock(gate);
    gates[gate].open = true;
    unlock(gate);
    pthread_cond_signal(&gates[gate].cond);
}

static void cond_wait(int gate)
{
    lock(gate);
    while (!gates[gate].open)
        pthread_cond_wait(&gates[gate].cond, &gates[gate].mutex);
    gates[gate].open = false;
    unlock(gate);
}

static void signal_nobody(void)
{
    pthread_cond_signal(&gates[0].cond);
}

static void arrive(void)
{
    pthread_barrier_wait(&barrier);
}

static void send(int gate, uint64_t item)
{
    struct channel *c = &gates[gate].channel;
    pthread_mutex_lock(&c->mutex);
    while (c->sent - c->received == CHANNEL_SLOTS)
        pthread_cond_wait(&c->not_full, &c->mutex);
    c->items[c->sent++ % CHANNEL_SLOTS] = item;
    pthread_mutex_unlock(&c->mutex);
    pthread_cond_signal(&c->not_empty);
}

static uint64_t receive(int gate)
{
    struct channel *c = &gates[gate].channel;
    pthread_mutex_lock(&c->mutex);
    while (c->sent == c->received)
        pthread_cond_wait(&c->not_empty, &c->mutex);
    uint64_t item = c->items[c->received++ % CHANNEL_SLOTS];
    pthread_mutex_unlock(&c->mutex);
    pthread_cond_signal(&c->not_full);
    return item;
}

static void *empty_thread(void *arg)
{
    return arg;
}

static void create_and_join(void)
{
    pthread_join(probe_thread(NULL, ANY_CORE, empty_thread, NULL), NULL);
}

static void sleep_for(int64_t ns)
{
    clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = ns}, NULL);
}

static void use_malloc(void)
{
    allocate_and_free(malloc, free);
}

static void plain_loop(size_t count, range_fn *body)
{
    body(0, count, NULL);
}

/* ---- The machine ---- */

static struct probe_word turn;

static void give_turn(int party)
{
    __atomic_store_n(&turn.value, party + 1, __ATOMIC_RELEASE);
}

static void await_turn(int party)
{
    while (__atomic_load_n(&turn.value, __ATOMIC_ACQUIRE) != party + 1)
        ;
}

/* Both threads spin, and each takes the time whenever it finds that the other ran last. So a gap
 * that an interrupt or the hypervisor makes is not taken for a slice. */
static void time_slices(struct probe *p, int party)
{
    static int64_t changed_at;
    /* The first slices are cut short by the meeting. */
    const int64_t skipped = 2;
    probe_begin(p);
    for (int64_t n; (n = __atomic_load_n(&turn.value, __ATOMIC_ACQUIRE)) < p->count + skipped;) {
        if (n % 2 != party)
            continue;
        int64_t now = probe_now();
        if (n >= skipped)
            probe_record(p, n - skipped, now - changed_at);
        changed_at = now;
        __atomic_store_n(&turn.value, n + 1, __ATOMIC_RELEASE);
    }
    probe_end(p, party == 0 ? p->count + skipped : 0);
}

SOLO(creations, repeat, 1, create_and_join)
SOLO(serial_loops, parallel_loop, plain_loop)
SOLO(yields, repeat, 1, threads_yield)
PAIR(by_futex, ping_pong, futex_signal, futex_wait)
PAIR(by_semaphore, ping_pong, release, acquire)
PAIR(by_mutex, lock_relay, lock, unlock)
PAIR(by_cond, ping_pong, cond_signal, cond_wait)
PAIR(by_barrier, barrier_rounds, arrive)
PAIR(by_channel, channel_ping_pong, send, receive)
PAIR(by_deadline, ping_pong, release, acquire_in_time)
PAIR(by_cache_line, ping_pong, give_turn, await_turn)
PAIR(wake, wake_delay, futex_signal_second, futex_wait)
SOLO(mutex_free, pair_alone, lock, unlock)
PAIR(mutex_contended, lock_contended, lock, unlock)
SOLO(cond_free, repeat, 1, signal_nobody)
SOLO(semaphore_free, pair_alone, release, acquire)
SOLO(channel_free, channel_alone, send, receive)
PAIR(stream, channel_stream, send, receive)
SOLO(timer, sleep_lateness, sleep_for)
SOLO(scratch, repeat, SCRATCH_BLOCKS, use_malloc)

/* A user-mode switch needs one party, and a switch between threads two. */
static void enter_as_pair(struct probe *p)
{
    p->parties = 2;
    probe_measure(p);
}

static const struct probe_host pair = {enter_as_pair, threads_together, threads_yield, NULL};

const struct probe_row thread_rows[] = {
    {"switch", "futex", &pair, by_futex},
    {"kick-wait", "pthread", &posix, creations},
    {"for", "serial", &posix, serial_loops},
    {"yield", "pthread", &posix, yields},
    {"handoff-counter", "futex", &posix, by_futex},
    {"handoff-event", "futex", &posix, by_futex},
    {"handoff-semaphore", "pthread", &posix, by_semaphore},
    {"handoff-mutex", "pthread", &posix, by_mutex},
    {"handoff-cond", "pthread", &posix, by_cond},
    {"handoff-barrier", "pthread", &posix, by_barrier},
    {"handoff-channel", "pthread", &posix, by_channel},
    {"handoff-deadline", "pthread", &posix, by_deadline},
    {"handoff-cross-core", "futex", &posix, by_futex},
    {"wake", "futex", &posix, wake},
    {"mutex-free", "pthread", &posix, mutex_free},
    {"mutex-contended", "pthread", &posix, mutex_contended},
    {"mutex-contended", "pthread-adaptive", &adaptive, mutex_contended},
    {"cond-free", "pthread", &posix, cond_free},
    {"semaphore-free", "pthread", &posix, semaphore_free},
    {"channel-free", "pthread", &posix, channel_free},
    {"channel-stream", "pthread", &posix, stream},
    {"channel-stream", "pthread-adaptive", &adaptive, stream},
    {"timer", "pthread", &posix, timer},
    {"scratch", "malloc", &posix, scratch},
    {"thread-wake", "futex", &posix, wake},
    {"cache-line", "atomic", &posix, by_cache_line},
    {"time-slice", "pthread", &posix, time_slices},
    {0},
};
