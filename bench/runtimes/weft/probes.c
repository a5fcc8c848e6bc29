/* Each operation in libweft, through its public header and with its default settings. */
#include "runner/patterns.h"
#include "runtimes/weft/host.h"

#include <weft.h>

static struct {
    PROBE_LINE weft_counter counter;
    int64_t waits;
    weft_event event;
    weft_semaphore semaphore;
    weft_mutex mutex;
    weft_cond cond;
    bool open;
    weft_channel *channel;
} gates[3];

static weft_scheduler *scheduler;
static PROBE_LINE weft_barrier barrier;
static PROBE_LINE weft_counter joined, parties_left;
static weft_job batch[BATCH_SIZE];

/* ---- Runtimes ---- */

static void measure(void *p)
{
    probe_measure(p);
}

void jobs_enter(struct probe *p)
{
    for (int i = 0; i < BATCH_SIZE; i++)
        batch[i] = (weft_job){.fn = empty_job};
    for (int i = 0; i < 2; i++)
        probe_require(weft_channel_create(&gates[i].channel, sizeof(uint64_t), CHANNEL_SLOTS) == 0,
                      "create a channel");
    weft_barrier_init(&barrier, 2);
    probe_require(weft_create(&scheduler, &(weft_config){.workers = p->cores, .pin = true}) == 0,
                  "create a pinned scheduler");
    probe_require(weft_run(scheduler, measure, p) == 0, "run its root job");
    weft_destroy(scheduler);
    for (int i = 0; i < 2; i++)
        weft_channel_destroy(gates[i].channel);
}

static struct probe *current;

static void party_job(void *party)
{
    current->party(current, (int)(intptr_t)party);
    weft_counter_add(&parties_left, -1);
}

/* The parties are ordinary jobs: the root is bound to the main thread, and so might be a job that
 * the root's wait ran, which is why they are not kicked on the counter that it waits for. */
void jobs_together(struct probe *p)
{
    unsigned flags = p->operation->flags & APART ? WEFT_JOB_STICKY : 0;
    current = p;
    weft_counter_add(&parties_left, p->parties);
    for (intptr_t i = 0; i < p->parties; i++)
        weft_kick(&(weft_job){.fn = party_job, .arg = (void *)i, .flags = flags}, NULL);
    weft_wait(&parties_left, 0);
}

int64_t jobs_suspensions(void)
{
    weft_stats stats;
    weft_get_stats(scheduler, &stats);
    return (int64_t)stats.suspensions;
}

static const struct probe_host as_jobs = {jobs_enter, jobs_together, weft_yield, jobs_suspensions};

/* The party is a plain thread on the first core; one worker serves it from the second. */
static void enter_beside(struct probe *p)
{
    probe_bind(p, 1, 1);
    probe_require(weft_create(&scheduler, &(weft_config){.workers = 1, .pin = true}) == 0,
                  "create a pinned scheduler");
    /* A worker that starts on demand takes its starter's CPU. */
    weft_submit(scheduler, &(weft_job){.fn = empty_job}, &joined);
    weft_wait(&joined, 0);
    probe_measure(p);
    weft_destroy(scheduler);
}

static const struct probe_host beside = {enter_beside, threads_together, threads_yield, NULL};

/* ---- Jobs ---- */

static void kick_and_wait(void)
{
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = empty_job}, &done);
    weft_wait(&done, 0);
}

static void kick_stamp(void)
{
    weft_kick(&(weft_job){.fn = stamp_job}, &joined);
}

static void start(struct probe *p, int party)
{
    (void)party;
    start_delay(p, kick_stamp);
    weft_wait(&joined, 0);
}

static void kick_batch(void)
{
    weft_counter done = {0};
    weft_kick_batch(batch, BATCH_SIZE, &done);
    weft_wait(&done, 0);
}

static void loop(size_t count, range_fn *body)
{
    weft_for(count, 0, WEFT_PRIORITY_NORMAL, body, NULL);
}

static void submit(void)
{
    if (weft_submit(scheduler, &(weft_job){.fn = count_job}, NULL) != 0)
        probe_require(false, "submit a job");
}

static void use_second_worker(void *unused)
{
    (void)unused;
    kick_stamp();
    await_stamp_yielding();
    weft_wait(&joined, 0);
}

static void create_and_destroy(void)
{
    probe_require(weft_create(&scheduler, &(weft_config){.workers = 2}) == 0, "create a scheduler");
    weft_run(scheduler, use_second_worker, NULL);
    weft_destroy(scheduler);
}

static void use_scratch(void)
{
    weft_arena *arena = weft_scratch(NULL, 0);
    size_t mark = weft_arena_mark(arena);
    for (int i = 0; i < SCRATCH_BLOCKS; i++)
        keep(weft_arena_alloc(arena, SCRATCH_BYTES, 0));
    weft_arena_rewind(arena, mark);
}

/* ---- Primitives ---- */

static void counter_signal(int gate)
{
    weft_counter_add(&gates[gate].counter, -1);
}

static void counter_wait(int gate)
{
    weft_wait(&gates[gate].counter, -++gates[gate].waits);
}

static void event_signal(int gate)
{
    weft_event_set(&gates[gate].event);
}

static void event_wait(int gate)
{
    weft_event_wait(&gates[gate].event);
    weft_event_reset(&gates[gate].event);
}

static void release(int gate)
{
    weft_semaphore_release(&gates[gate].semaphore, 1);
}

static void release_second(void)
{
    release(1);
}

static void acquire(int gate)
{
    weft_semaphore_acquire(&gates[gate].semaphore);
}

static void acquire_in_time(int gate)
{
    weft_semaphore_acquire_until(&gates[gate].semaphore, FAR_DEADLINE_NS);
}

static void lock(int gate)
{
    weft_mutex_lock(&gates[gate].mutex);
}

static void unlock(int gate)
{
    weft_mutex_unlock(&gates[gate].mutex);
}

static void cond_signal(int gate)
{
    lock(gate);
    gates[gate].open = true;
    unlock(gate);
    weft_cond_signal(&gates[gate].cond);
}

static void cond_wait(int gate)
{
    lock(gate);
    while (!gates[gate].open)
        weft_cond_wait(&gates[gate].cond, &gates[gate].mutex);
    gates[gate].open = false;
    unlock(gate);
}

static void signal_nobody(void)
{
    weft_cond_signal(&gates[0].cond);
}

static void arrive(void)
{
    weft_barrier_wait(&barrier);
}

static void send(int gate, uint64_t item)
{
    weft_channel_send(gates[gate].channel, &item);
}

static uint64_t receive(int gate)
{
    uint64_t item = 0;
    weft_channel_receive(gates[gate].channel, &item);
    return item;
}

SOLO(kick_wait, repeat, 1, kick_and_wait)
SOLO(batches, repeat, BATCH_SIZE, kick_batch)
SOLO(loops, parallel_loop, loop)
SOLO(yields, repeat, 1, weft_yield)
PAIR(by_counter, ping_pong, counter_signal, counter_wait)
PAIR(by_event, ping_pong, event_signal, event_wait)
PAIR(by_semaphore, ping_pong, release, acquire)
PAIR(by_mutex, lock_relay, lock, unlock)
PAIR(by_cond, ping_pong, cond_signal, cond_wait)
PAIR(by_barrier, barrier_rounds, arrive)
PAIR(by_channel, channel_ping_pong, send, receive)
PAIR(by_deadline, ping_pong, release, acquire_in_time)
PAIR(wake, wake_delay, release_second, acquire)
SOLO(mutex_free, pair_alone, lock, unlock)
PAIR(mutex_contended, lock_contended, lock, unlock)
SOLO(cond_free, repeat, 1, signal_nobody)
SOLO(semaphore_free, pair_alone, release, acquire)
SOLO(channel_free, channel_alone, send, receive)
PAIR(stream, channel_stream, send, receive)
SOLO(timer, sleep_lateness, weft_sleep)
SOLO(scratch, repeat, SCRATCH_BLOCKS, use_scratch)
SOLO(submits, submit_bursts, submit)
SOLO(lifetime, repeat_unpinned, create_and_destroy)

const struct probe_row weft_rows[] = {
    {"kick-wait", "weft", &as_jobs, kick_wait},
    {"kick-wait-idle-peer", "weft", &as_jobs, kick_wait},
    {"start", "weft", &as_jobs, start},
    {"late-start", "weft", &as_jobs, start},
    {"batch", "weft", &as_jobs, batches},
    {"for", "weft", &as_jobs, loops},
    {"yield", "weft", &as_jobs, yields},
    {"handoff-counter", "weft", &as_jobs, by_counter},
    {"handoff-event", "weft", &as_jobs, by_event},
    {"handoff-semaphore", "weft", &as_jobs, by_semaphore},
    {"handoff-mutex", "weft", &as_jobs, by_mutex},
    {"handoff-cond", "weft", &as_jobs, by_cond},
    {"handoff-barrier", "weft", &as_jobs, by_barrier},
    {"handoff-channel", "weft", &as_jobs, by_channel},
    {"handoff-deadline", "weft", &as_jobs, by_deadline},
    {"handoff-cross-core", "weft", &as_jobs, by_semaphore},
    {"wake", "weft", &as_jobs, wake},
    {"mutex-free", "weft", &as_jobs, mutex_free},
    {"mutex-contended", "weft", &as_jobs, mutex_contended},
    {"cond-free", "weft", &as_jobs, cond_free},
    {"semaphore-free", "weft", &as_jobs, semaphore_free},
    {"channel-free", "weft", &as_jobs, channel_free},
    {"channel-stream", "weft", &as_jobs, stream},
    {"timer", "weft", &as_jobs, timer},
    {"scratch", "weft", &as_jobs, scratch},
    {"submit", "weft", &beside, submits},
    {"create-destroy", "weft", &plain_threads, lifetime},
    {0},
};
