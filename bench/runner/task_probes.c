/* The measurements that only the claims need. docs/claims.md says why each is made this way. */
#include "runner/task_probes.h"
#include "runner/patterns.h"

#include "kernel.h"
#include "support/fail.h"
#include "support/stats.h"
#include "support/system.h"

#include <stdlib.h>
#include <string.h>

enum { CHAIN_LINKS = 100, BULK_PER_LINK = 3, BULK_JOB_NS = 10000, LOCKED_TENTHS = 2 };

const struct task_kind *tasks;
static struct gate *gates;

/* Written all over, so that no page is first touched while the clock runs. */
static void *touched_memory(size_t bytes)
{
    size_t whole_lines = (bytes / 128 + 1) * 128;
    void *memory = aligned_alloc(128, whole_lines);
    probe_require(memory, "allocate its memory");
    explicit_bzero(memory, whole_lines);
    return memory;
}

/* Every party calls it. The gates of an earlier run are all shut again, and are kept. */
static void need_gates(struct probe *p, int party, long count)
{
    if (party == 0 && !gates)
        gates = touched_memory(count * sizeof *gates);
    probe_meet(p);
}

static void open_gate(int gate)
{
    tasks->open(&gates[gate]);
}

static void pass_gate(int gate)
{
    tasks->pass(&gates[gate]);
}

static void open_second_gate(void)
{
    open_gate(1);
}

static struct kernel_speed speed;

static void need_kernel_speed(struct probe *p, int party)
{
    if (party == 0 && speed.iteration_ns == 0)
        speed = kernel_calibrate();
    probe_meet(p);
}

static double elapsed_ns(const struct probe *p)
{
    return (double)(p->end.wall_ns - p->begin.wall_ns);
}

/* ---- A dependency ---- */

/* Each token has a ring to itself. In one ring a token would catch up with another, and from then
 * on their waits would not suspend. All stop when the first has done its laps, so no core idles. */
void ring_party(struct probe *p, int party)
{
    static struct probe_word stop;
    int length = (int)p->parameter;
    int first = party - party % length;
    int next = first + (party + 1) % length;
    if (party == 0)
        stop.value = 0;
    need_gates(p, party, p->parties);

    long laps = 0;
    probe_begin(p);
    for (bool last = false; !last; laps++) {
        if (party != first) {
            pass_gate(party);
            last = gates[party].last_token;
        } else if (laps + 1 == p->count || __atomic_load_n(&stop.value, __ATOMIC_RELAXED)) {
            __atomic_store_n(&stop.value, 1, __ATOMIC_RELAXED);
            last = true;
        }
        gates[next].last_token = last;
        open_gate(next);
        if (party == first)
            pass_gate(party);
    }
    if (probe_end(p, laps))
        p->value = p->cores * elapsed_ns(p) / (double)p->operations;
}

/* ---- Caches ---- */

static int64_t time_passes(uint64_t *set, size_t bytes, long count)
{
    kernel_touch(set, bytes);
    int64_t began = probe_now();
    for (long i = 0; i < count; i++)
        kernel_touch(set, bytes);
    return probe_now() - began;
}

/* The two parties take turns to pass over their own sets. Then the same passes are made over the
 * same pages, all of one set before any of the other. */
void indirect_party(struct probe *p, int party)
{
    static uint64_t *sets[2];
    size_t bytes = p->parameter;
    if (!sets[party])
        sets[party] = touched_memory(bytes);
    need_gates(p, party, 2);

    probe_begin(p);
    for (long i = 0; i < p->count; i++) {
        if (party == 1)
            pass_gate(1);
        kernel_touch(sets[party], bytes);
        open_gate(1 - party);
        if (party == 0)
            pass_gate(0);
    }
    if (!probe_end(p, p->count)) {
        /* Asleep, so that the end of a thread does not fall into the other's timing. */
        pass_gate(party);
        return;
    }
    int64_t unswitched = time_passes(sets[0], bytes, p->count);
    unswitched += time_passes(sets[1], bytes, p->count);
    p->value = (elapsed_ns(p) - (double)unswitched) / (double)p->operations;
    open_gate(1 - party);
}

/* ---- The kernel's scheduler ---- */

void idle_party(struct probe *p, int party)
{
    need_gates(p, party, 2);
    wake_delay(p, party, open_second_gate, pass_gate);
}

/* Steps of one task for each thread, with a barrier that only ever spins. */
void spinning_party(struct probe *p, int party)
{
    static struct probe_word arrived;
    if (party == 0)
        arrived.value = 0;
    need_kernel_speed(p, party);
    uint64_t iterations = kernel_iterations(speed, (double)p->parameter);

    probe_begin(p);
    for (long step = 1; step <= p->count; step++) {
        kernel_run(step, iterations);
        __atomic_add_fetch(&arrived.value, 1, __ATOMIC_ACQ_REL);
        while (__atomic_load_n(&arrived.value, __ATOMIC_ACQUIRE) < step * p->parties)
            ;
    }
    if (probe_end(p, p->count))
        p->value = (double)(p->operations * p->parameter) / (p->cores * elapsed_ns(p));
}

void lock_wait_party(struct probe *p, int party)
{
    need_kernel_speed(p, party);
    double locked_ns = (double)p->parameter * LOCKED_TENTHS / 10;
    uint64_t inside = kernel_iterations(speed, locked_ns);
    uint64_t outside = kernel_iterations(speed, (double)p->parameter - locked_ns);

    probe_begin(p);
    for (long i = 0; i < p->count; i++) {
        kernel_run(i, outside);
        int64_t asked = probe_now();
        tasks->lock();
        int64_t granted = probe_now();
        kernel_run(i, inside);
        tasks->unlock();
        probe_record(p, party * p->count + i, granted - asked);
        /* Or else the fibers would run one after another, and not four to a core. */
        if (tasks->cooperative)
            p->host->yield();
    }
    if (probe_end(p, p->count))
        p->value = stats_quantile(p->delays_ns, p->delay_count, 0.999);
}

/* ---- Priorities ---- */

static struct {
    uint64_t iterations;
    bool urgent;
} chain;

static void bulk_job(void *unused)
{
    (void)unused;
    kernel_run(0, chain.iterations);
}

/* The next link takes each place among the bulk jobs in turn. In a fixed place, it would run first
 * by luck either on a queue or on a stack. */
static void chain_link(void *links_left)
{
    intptr_t left = (intptr_t)links_left - 1;
    kernel_run(0, BULK_PER_LINK * chain.iterations);
    for (int place = 0; left > 0 && place <= BULK_PER_LINK; place++) {
        if (place == left % (BULK_PER_LINK + 1))
            tasks->start(chain_link, (void *)left, chain.urgent);
        else
            tasks->start(bulk_job, NULL, false);
    }
}

/* The bulk work just fills the second core for as long as the chain takes. */
void chain_party(struct probe *p, int party)
{
    need_kernel_speed(p, party);
    chain.iterations = kernel_iterations(speed, BULK_JOB_NS);
    chain.urgent = p->parameter;

    probe_begin(p);
    for (long i = 0; i < p->count; i++) {
        tasks->start(chain_link, (void *)CHAIN_LINKS, chain.urgent);
        tasks->join();
    }
    probe_end(p, p->count);
    p->extra_name = "chain_ns";
    p->extra = (double)CHAIN_LINKS * BULK_PER_LINK * BULK_JOB_NS;
}

/* ---- Stacks ---- */

static struct probe_word blocked;

static void block(void *gate)
{
    __atomic_add_fetch(&blocked.value, 1, __ATOMIC_RELEASE);
    tasks->pass(gate);
}

/* Counted page by page, where /proc/self/statm is only an estimate. */
static double anonymous_bytes(void)
{
    double kib = system_number("/proc/self/smaps_rollup", "Anonymous", 0);
    probe_require(kib > 0, "read /proc/self/smaps_rollup");
    return 1024 * kib;
}

void resident_party(struct probe *p, int party)
{
    need_gates(p, party, p->count);
    probe_begin(p);
    double before = anonymous_bytes();
    for (long i = 0; i < p->count; i++)
        tasks->start(block, &gates[i], false);
    while (__atomic_load_n(&blocked.value, __ATOMIC_ACQUIRE) < p->count)
        p->host->yield();
    p->value = (anonymous_bytes() - before) / (double)p->count;

    for (int i = 0; i < p->count; i++)
        open_gate(i);
    tasks->join();
    probe_end(p, p->count);
    p->extra_name = "reserved_bytes";
    p->extra = (double)tasks->stack_bytes;
}
