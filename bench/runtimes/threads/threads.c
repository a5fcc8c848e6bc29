/* threads: a long-lived thread per branch, stage or lane, which sleeps in the kernel
 * when it waits. The kernel spreads them over the cores. */
#include <stdlib.h>

#include "runner/lanes.h"
#include "runner/placement.h"
#include "runner/probe.h"
#include "runner/tally.h"
#include "runtimes/threads/futex_signal.h"
#include "runtimes/threads/team.h"

/* A thread keeps each team that it has needed, so the warm-up starts them all. */
struct kept_team {
    struct team *team;
    size_t size;
    bool busy; /* a nested call needs another */
    struct kept_team *next_of_thread, *next_of_all;
};

static __thread struct kept_team *own_teams;
static struct kept_team *all_teams;

static struct kept_team *engage_team(size_t size)
{
    struct kept_team *kept = own_teams;
    while (kept && (kept->size != size || kept->busy))
        kept = kept->next_of_thread;
    if (!kept) {
        kept = needed(aligned_alloc(CACHE_LINE, CACHE_LINE));
        *kept = (struct kept_team){team_create(size, false, NULL), size, false, own_teams, NULL};
        kept->next_of_all = __atomic_exchange_n(&all_teams, kept, __ATOMIC_RELAXED);
        own_teams = kept;
    }
    kept->busy = true;
    return kept;
}

static void for_each(size_t count, range_fn *fn, void *arg)
{
    if (count == 0)
        return;
    struct kept_team *kept = engage_team(count);
    team_run_shares(kept->team, count, fn, arg);
    kept->busy = false;
}

static void lanes(size_t count, indexed_fn *fn, void *arg)
{
    if (count == 0)
        return;
    struct kept_team *kept = engage_team(count);
    team_run_tasks(kept->team, count, fn, arg);
    kept->busy = false;
}

static void sequence(size_t count, size_t window, indexed_fn *fn, void *arg)
{
    lanes(window, run_dealt_lane, &(struct dealt_sequence){count, window, fn, arg});
}

static const struct waiting_ops ops = {
    .for_each = for_each,
    .sequence = sequence,
    .lanes = lanes,
    .max_lanes = SIZE_MAX,
    .post = sleeping_post,
    .wait = sleeping_wait,
};

static const char *refusal(const struct scenario *scenario)
{
    return scenario->recursive ? "a recursion has no long-lived tasks to give threads to" : NULL;
}

static int host(const struct sample_request *request, task_fn *body, void *arg)
{
    (void)request;
    body(arg);
    while (all_teams) {
        struct kept_team *kept = all_teams;
        all_teams = kept->next_of_all;
        team_destroy(kept->team);
        free(kept);
    }
    own_teams = NULL;
    return 0;
}

static void run(const struct scenario *scenario, void *graph)
{
    scenario->run_waiting(graph, &ops);
}

extern const struct probe_row thread_rows[], thread_task_rows[];

const struct executor threads_executor = {
    .name = "threads",
    .about = "a long-lived thread per branch, stage or lane; a wait sleeps in the kernel",
    .refusal = refusal,
    .host = host,
    .run = run,
    .count = tally_total,
    .probes = (const struct probe_row *const[]){thread_rows, thread_task_rows, NULL},
};
