/* libweft's jobs as the tasks of the claims' probes. */
#include "runner/task_probes.h"

#include "runner/placement.h"
#include "runtimes/weft/host.h"

#include <weft.h>

_Static_assert(sizeof(weft_counter) <= offsetof(struct gate, last_token), "a gate holds a counter");

static PROBE_LINE weft_mutex fiber_mutex;
static PROBE_LINE weft_counter fibers_started;

static void fiber_open(struct gate *gate)
{
    weft_counter_add((weft_counter *)&gate->signal, -1);
}

static void fiber_pass(struct gate *gate)
{
    weft_wait((weft_counter *)&gate->signal, -++gate->passes);
}

static void fiber_lock(void)
{
    weft_mutex_lock(&fiber_mutex);
}

static void fiber_unlock(void)
{
    weft_mutex_unlock(&fiber_mutex);
}

static void fiber_start(void (*fn)(void *), void *arg, bool urgent)
{
    weft_priority priority = urgent ? WEFT_PRIORITY_HIGH : WEFT_PRIORITY_NORMAL;
    weft_kick(&(weft_job){.fn = fn, .arg = arg, .priority = priority}, &fibers_started);
}

static void fiber_join(void)
{
    weft_wait(&fibers_started, 0);
}

static void enter_fibers(struct probe *p)
{
    static const struct task_kind kind = {fiber_open,  fiber_pass, fiber_lock,       fiber_unlock,
                                          fiber_start, fiber_join, TASK_STACK_BYTES, true};
    tasks = &kind;
    jobs_enter(p);
}

static const struct probe_host host = {enter_fibers, jobs_together, weft_yield, jobs_suspensions};

const struct probe_row weft_task_rows[] = {
    {"ring", "fibers", &host, ring_party},
    {"indirect", "fibers", &host, indirect_party},
    {"idle", "fibers", &host, idle_party},
    {"lock-wait", "fibers", &host, lock_wait_party},
    {"chain", "fibers", &host, chain_party},
    {"resident", "fibers", &host, resident_party},
    {0},
};
