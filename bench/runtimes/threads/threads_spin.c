/* threads-spin: a thread per core and no scheduler. The work is dealt out by hand,
 * and a wait spins for a bounded time before it sleeps. */
#include "runner/lanes.h"
#include "runner/tally.h"
#include "runtimes/threads/futex_signal.h"
#include "runtimes/threads/team.h"

/* Several times the cost of waking an idle core, so that one thread's sleep does not
 * send its partner to sleep in turn. */
#define DEFAULT_SPIN_NS 100000

static struct team *team;
static struct waiting_ops ops;
/* True for the root while the team is free. Otherwise every core has its work
 * already, and a nested loop stays on its own thread. */
static __thread bool may_deal;

static void for_each(size_t count, range_fn *fn, void *arg)
{
    if (!may_deal) {
        fn(0, count, arg);
        return;
    }
    may_deal = false;
    team_run_shares(team, count, fn, arg);
    may_deal = true;
}

static void lanes(size_t count, indexed_fn *fn, void *arg)
{
    may_deal = false;
    team_run_tasks(team, count, fn, arg);
    may_deal = true;
}

/* Slot s of the window always goes to thread s % threads, so a task follows the one
 * that had its slot on the same thread. */
struct dealt_window {
    struct dealt_sequence sequence;
    size_t window;
};

static void run_slots(size_t thread, void *arg)
{
    const struct dealt_window dealt = *(const struct dealt_window *)arg;
    const struct dealt_sequence *tasks = &dealt.sequence;
    for (size_t lap = 0; lap < tasks->count; lap += dealt.window)
        for (size_t slot = thread; slot < dealt.window && lap + slot < tasks->count;
             slot += tasks->lanes)
            tasks->fn(lap + slot, tasks->arg);
}

static void sequence(size_t count, size_t window, indexed_fn *fn, void *arg)
{
    size_t threads = window < ops.max_lanes ? window : ops.max_lanes;
    lanes(threads, run_slots, &(struct dealt_window){{count, threads, fn, arg}, window});
}

static int host(const struct sample_request *request, task_fn *body, void *arg)
{
    ops = (struct waiting_ops){
        .for_each = for_each,
        .sequence = sequence,
        .lanes = lanes,
        .max_lanes = request->workers,
        .post = spinning_post,
        .wait = spinning_wait,
    };
    spinning_set_policy(request->spin_ns ? request->spin_ns : DEFAULT_SPIN_NS, is_crowded(request));
    team = team_create(request->workers, true, worker_cpus(request));
    may_deal = true;
    body(arg);
    may_deal = false;
    team_destroy(team);
    return 0;
}

static void run(const struct scenario *scenario, void *graph)
{
    scenario->run_waiting(graph, &ops);
}

const struct executor threads_spin_executor = {
    .name = "threads-spin",
    .about = "a thread per core, work dealt out by hand; a wait spins, then sleeps",
    .pins = true,
    .host = host,
    .run = run,
    .count = tally_total,
};
