/* Makes each allocation, mmap, madvise, mprotect and thread creation of a program
 * fail in turn, once and for good. Each time the library must return a documented
 * error and leak nothing, or abort with a message that names the cause. */
#include "case.h"
#include "inject.h"

#include <signal.h>
#include <sys/mman.h>

#define CHECK_OK_OR(status, error)                                                                 \
    CHECK_THAT((status) == 0 || (status) == (error), "got %d", status)

typedef struct ledger {
    atomic_int promised;
    atomic_int ran;
    weft_event go;
    atomic_int waiting;
} ledger;

static void use_scratch(void)
{
    weft_arena *arena = weft_scratch(NULL, 0);
    char *block = arena ? weft_arena_alloc(arena, 4 << 20, 0) : NULL;
    if (block)
        block[0] = block[(4 << 20) - 1] = 1;
}

static void use_locals(ledger *l)
{
    static const weft_local keys[12];
    int statuses[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        statuses[i] = weft_local_set(&keys[i], l);
        CHECK_OK_OR(statuses[i], -ENOMEM);
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        CHECK(weft_local_get(&keys[i]) == (statuses[i] == 0 ? l : NULL));
}

static void wait_in_a_crowd(void *arg)
{
    ledger *l = arg;
    l->waiting++;
    CHECK_OK(weft_event_wait_until(&l->go, weft_now() + HOUR));
    l->ran++;
}

static void count_range(size_t begin, size_t end, void *arg)
{
    ((ledger *)arg)->ran += (int)(end - begin);
}

static void use_helper_and_channel(ledger *l)
{
    int status = weft_blocking(increment, &l->ran);
    CHECK_OK_OR(status, -EAGAIN);
    l->promised += status == 0;
    weft_channel *channel = NULL;
    status = weft_channel_create(&channel, 8, 8);
    CHECK_OK_OR(status, -ENOMEM);
    weft_channel_destroy(channel);
}

static void observe(void)
{
    int status = weft_trace_start(scheduler, 100);
    CHECK_OK_OR(status, -ENOMEM);
    run_many(2, do_nothing, NULL);
    CHECK_EQ(weft_trace_stop(scheduler, NULL), status == 0 ? 0 : -EINVAL);
}

static void use_all_that_needs_memory(void *arg)
{
    enum { CROWD = 12, BATCH = 40, QUEUED = 1500, RANGES = 20 };
    ledger *l = arg;
    weft_counter done = {0};
    use_scratch();
    use_locals(l);
    use_helper_and_channel(l);
    observe();
    l->promised += CROWD + BATCH + QUEUED + RANGES;
    spawn_many(CROWD, wait_in_a_crowd, l, &done);
    sleep_until_count(&l->waiting, CROWD);
    weft_job batch[BATCH];
    for (int i = 0; i < BATCH; i++)
        batch[i] = (weft_job){.fn = increment,
                              .arg = &l->ran,
                              .priority = i < BATCH / 2 ? 0 : (weft_priority)(i % 3 - 1),
                              .flags = i == BATCH - 1 ? WEFT_JOB_MAIN_THREAD : 0};
    weft_kick_batch(batch, BATCH / 2, &done);
    weft_kick_batch(batch + BATCH / 2, BATCH / 2, &done);
    spawn_many(QUEUED, increment, &l->ran, &done);
    weft_for(RANGES, 1, WEFT_PRIORITY_NORMAL, count_range, l);
    weft_event_set(&l->go);
    weft_wait(&done, 0);
    /* Left for after the run. */
    l->promised++;
    spawn(increment, &l->ran, NULL);
}

static void submit_some(ledger *l)
{
    weft_counter done = {0};
    for (int i = 0; i < 300; i++) {
        int status = weft_submit(scheduler, &(weft_job){.fn = increment, .arg = &l->ran}, &done);
        CHECK_OK_OR(status, -ENOMEM);
        l->promised += status == 0;
    }
    weft_wait(&done, 0);
}

static void live_a_whole_life(void *config)
{
    ledger l = {0};
    use_scratch();
    int status = weft_create(&scheduler, config);
    if (status != 0) {
        CHECK_THAT(status == -ENOMEM || status == -EAGAIN, "weft_create gave %d", status);
        return;
    }
    submit_some(&l);
    status = weft_run(scheduler, use_all_that_needs_memory, &l);
    CHECK_OK_OR(status, -ENOMEM);
    submit_some(&l);
    finish_scheduler();
    CHECK_EQ(l.ran, l.promised);
}

typedef struct trial {
    fault fault;
    weft_config config;
} trial;

static void inject_and_live(void *arg)
{
    trial *t = arg;
    inject(&t->fault);
    live_a_whole_life(&t->config);
}

static void live_and_leak_nothing(void *trial)
{
    size_t blocks = blocks_held();
    size_t bytes = bytes_mapped();
    /* On a thread of its own, whose arenas end with it. */
    join_thread(start_thread(inject_and_live, trial));
    CHECK_EQ(blocks_held(), blocks);
    CHECK_EQ(bytes_mapped(), bytes);
}

static bool names_the_cause(const child_result *child, resource kind)
{
    return child->signal == SIGABRT && strncmp(child->errors, "weft: ", 6) == 0 &&
           strstr(child->errors, kind == THREAD ? "thread" : "memory");
}

/* Goes on until the program has no call left to fail. */
static void fail_in_turn(resource kind, weft_config config)
{
    trial *t = mmap(NULL, sizeof *t, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(t != MAP_FAILED);
    int failures = 0;
    int aborts = 0;
    for (int turn = 0; turn == failures; turn++) {
        *t = (trial){{.resource = kind, .call = turn / 2, .lasting = turn % 2}, config};
        child_result child = run_in_child(live_and_leak_nothing, t);
        bool injected = t->fault.calls_seen > t->fault.call;
        CHECK_THAT(child.exit_code == 0 || (injected && names_the_cause(&child, kind)),
                   "with call %d failing %s: status %d, signal %d: %s", t->fault.call,
                   t->fault.lasting ? "for good" : "once", child.exit_code, child.signal,
                   child.errors);
        failures += injected;
        aborts += child.exit_code != 0;
    }
    printf("%d failures injected, %d ended in a message\n", failures, aborts);
    CHECK_LT(0, failures);
    if (kind == MADVISE)
        CHECK_EQ(aborts, 0);
    munmap(t, sizeof *t);
}

CASE(faults, of_allocations)
{
    fail_in_turn(ALLOCATION, (weft_config){.workers = workers});
}

ONE_CASE(faults, of_allocations_while_reading_the_topology)
{
    fail_in_turn(ALLOCATION, (weft_config){.pin = TESTS_HAVE_HWLOC});
}

CASE(faults, of_mmap)
{
    fail_in_turn(MMAP, (weft_config){.workers = workers});
}

CASE(faults, of_madvise)
{
    fail_in_turn(MADVISE, (weft_config){.workers = workers});
}

CASE(faults, of_mprotect)
{
    fail_in_turn(MPROTECT, (weft_config){.workers = workers});
}

CASE(faults, of_thread_creation)
{
    fail_in_turn(THREAD, (weft_config){.workers = workers});
}
