/* That no table is fixed, and what large numbers cost. */
#include "case.h"

#include <signal.h>
#ifdef __linux__
#include <sys/resource.h>
#endif

typedef struct crowd {
    atomic_int arrived;
    atomic_int left;
    weft_event event;
    weft_semaphore semaphore;
    weft_mutex mutex;
    weft_channel *channel;
} crowd;

static void wait_on_everything(void *arg)
{
    crowd *c = arg;
    char item;
    c->arrived++;
    weft_event_wait(&c->event);
    c->arrived++;
    CHECK_OK(weft_semaphore_acquire_until(&c->semaphore, weft_now() + HOUR));
    c->arrived++;
    weft_mutex_lock(&c->mutex);
    weft_mutex_unlock(&c->mutex);
    c->arrived++;
    CHECK_EQ(weft_channel_receive(c->channel, &item), -EPIPE);
    c->left++;
}

ANY_CASE(capacity, thousands_wait_on_one_object)
{
    int count = scaled(3000);
    crowd c = {0};
    weft_counter done = {0};
    CHECK_OK(weft_channel_create(&c.channel, 1, 1));
    weft_mutex_lock(&c.mutex);
    spawn_many(count, wait_on_everything, &c, &done);
    sleep_until_count(&c.arrived, count);
    weft_event_set(&c.event);
    sleep_until_count(&c.arrived, 2 * count);
    weft_semaphore_release(&c.semaphore, count);
    sleep_until_count(&c.arrived, 3 * count);
    weft_mutex_unlock(&c.mutex);
    sleep_until_count(&c.arrived, 4 * count);
    weft_channel_close(c.channel);
    weft_wait(&done, 0);
    CHECK_EQ(c.left, count);
    weft_channel_destroy(c.channel);
}

/* A slot for each worker, so that counting does not make them share a cache line. */
typedef struct tally {
    struct {
        _Alignas(64) int runs;
    } of_worker[8];
} tally;

static void count_on_worker(void *t)
{
    ((tally *)t)->of_worker[weft_worker_index()].runs++;
}

static void queue_then_run(void *count)
{
    tally t = {0};
    weft_counter done = {0};
    held_workers others;
    hold_other_workers(&others);
    spawn_many(*(int *)count, count_on_worker, &t, &done);
    CHECK_EQ(weft_counter_value(&done), *(int *)count);
    release_workers(&others);
    weft_wait(&done, 0);
    int runs = 0;
    for (int i = 0; i < workers; i++)
        runs += t.of_worker[i].runs;
    CHECK_EQ(runs, *(int *)count);
}

CASE(capacity, queues_grow)
{
    run_root(DEFAULTS, queue_then_run, &(int){scaled(100000)});
}

CASE(scale, ten_million_queued_jobs_run_to_the_end)
{
    skip_if(instrumented(), "it would take minutes");
    run_root(DEFAULTS, queue_then_run, &(int){10000000});
}

#ifdef __linux__
static void wait_on_event(void *arg)
{
    crowd *c = arg;
    c->arrived++;
    weft_event_wait(&c->event);
    c->left++;
}

static void block_and_weigh(void *unused)
{
    (void)unused;
    /* Without guard regions a stack takes two mappings. */
    long most = have_guard_regions() ? 100000 : (max_map_count() - 1000) / 2;
    int count = most < 100000 ? (int)most : 100000;
    crowd c = {0};
    weft_counter done = {0};
    size_t before = resident_bytes();
    spawn_many(count, wait_on_event, &c, &done);
    sleep_until_count(&c.arrived, count);
    size_t each = (resident_bytes() - before) / (size_t)count;
    printf("%d blocked jobs on %d workers: %zu resident bytes each\n", count, workers, each);
    CHECK_LE(each, 3 * page_size());
    CHECK_EQ(c.left, 0);
    weft_event_set(&c.event);
    weft_wait(&done, 0);
    CHECK_EQ(c.left, count);
}

CASE(scale, a_hundred_thousand_blocked_jobs_take_three_pages_each_at_most)
{
    skip_if(instrumented(), "the tool's shadow memory is resident too");
    run_root(DEFAULTS, block_and_weigh, NULL);
}

static void block_without_end(void *unused)
{
    (void)unused;
    crowd c = {0};
    struct rlimit limit = {mapped_bytes() + (256 << 20), RLIM_INFINITY};
    CHECK_OK(setrlimit(RLIMIT_AS, &limit));
    run_many(100000, wait_on_event, &c);
}

static void exhaust_address_space(void *unused)
{
    run_root(DEFAULTS, block_without_end, unused);
}

CASE(capacity, running_out_of_stacks_names_the_limit)
{
    skip_if(instrumented(), "the tool needs address space of its own");
    child_result child = run_in_child(exhaust_address_space, NULL);
    CHECK_THAT(child.signal == SIGABRT && strstr(child.errors, "stack") &&
                   (strstr(child.errors, "ulimit -v") || strstr(child.errors, "RLIMIT_AS")),
               "signal %d: %s", child.signal, child.errors);
}

static void block_past_the_mappings(void *unused)
{
    (void)unused;
    crowd c = {0};
    start_scheduler(DEFAULTS);
    run_many((int)max_map_count(), wait_on_event, &c);
}

ONE_CASE(scale, running_out_of_mappings_names_the_limit)
{
    skip_if(instrumented() || have_guard_regions(), "guards take no mappings of their own");
    skip_if(max_map_count() > 300000, "vm.max_map_count is too high to reach");
    child_result child = run_in_child(block_past_the_mappings, NULL);
    CHECK_THAT(child.signal == SIGABRT && strstr(child.errors, "vm.max_map_count"), "signal %d: %s",
               child.signal, child.errors);
}
#endif
