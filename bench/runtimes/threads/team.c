#include "runtimes/threads/team.h"

#include <stdlib.h>
#include <string.h>

#include "runner/placement.h"
#include "runtimes/threads/futex_signal.h"

/* It travels in the cache line that announces it. */
struct order {
    union {
        indexed_fn *task;
        range_fn *range;
    };
    void *arg;
    uint32_t count;
    enum { ORDER_TASKS, ORDER_SHARES, ORDER_QUIT } kind;
};

struct member {
    OWN_LINE struct task_signal done; /* used by a team that spins */
    OWN_LINE struct team *team;
    pthread_t thread;
};

struct team {
    size_t size;
    bool spins;
    const int *cpus;
    OWN_LINE uint64_t orders; /* the caller's own count */
    OWN_LINE union {
        struct task_signal go;
        struct {
            char used_by_go[FUTEX_SIGNAL_BYTES];
            struct order order;
        };
    };
    /* In a team that sleeps, only the last member to finish wakes the caller. */
    OWN_LINE struct task_signal all_done;
    size_t working;
    struct member members[];
};

static void carry_out(const struct team *team, struct order order, size_t index)
{
    if (order.kind == ORDER_TASKS) {
        if (index < order.count)
            order.task(index, order.arg);
        return;
    }
    size_t begin = (order.count * index + team->size - 1) / team->size;
    size_t end = (order.count * (index + 1) + team->size - 1) / team->size;
    if (begin < end)
        order.range(begin, end, order.arg);
}

static void report_done(struct team *team, size_t index, uint64_t n)
{
    if (team->spins)
        spinning_post(&team->members[index].done, n);
    else if (__atomic_sub_fetch(&team->working, 1, __ATOMIC_ACQ_REL) == 0)
        sleeping_post(&team->all_done, n);
}

static void *serve(void *arg)
{
    struct member *member = arg;
    struct team *team = member->team;
    size_t index = (size_t)(member - team->members);
    pin_caller(team->cpus, index);
    for (uint64_t n = 1;; n++) {
        /* For a thread that stands for one branch, this is that branch's wait. */
        (team->spins ? spinning_idle : sleeping_wait)(&team->go, n);
        if (team->order.kind == ORDER_QUIT)
            return NULL;
        carry_out(team, team->order, index);
        report_done(team, index, n);
    }
}

static uint64_t announce(struct team *team, struct order order)
{
    team->order = order;
    if (!team->spins)
        team->working = team->size - 1;
    (team->spins ? spinning_post : sleeping_post)(&team->go, ++team->orders);
    return team->orders;
}

static void run(struct team *team, struct order order)
{
    uint64_t n = announce(team, order);
    carry_out(team, order, 0);
    if (team->spins)
        for (size_t i = 1; i < team->size; i++)
            spinning_wait(&team->members[i].done, n);
    else if (team->size > 1)
        sleeping_wait(&team->all_done, n);
}

void team_run_tasks(struct team *team, size_t count, indexed_fn *fn, void *arg)
{
    run(team, (struct order){.task = fn, .arg = arg, .count = count, .kind = ORDER_TASKS});
}

void team_run_shares(struct team *team, size_t count, range_fn *fn, void *arg)
{
    run(team, (struct order){.range = fn, .arg = arg, .count = count, .kind = ORDER_SHARES});
}

struct team *team_create(size_t size, bool spins, const int *cpus)
{
    size_t bytes = sizeof(struct team) + size * sizeof(struct member);
    struct team *team = memset(needed(aligned_alloc(CACHE_LINE, bytes)), 0, bytes);
    team->size = size;
    team->spins = spins;
    team->cpus = cpus;
    for (size_t i = 1; i < size; i++) {
        team->members[i].team = team;
        team->members[i].thread = start_thread(serve, &team->members[i]);
    }
    pin_caller(cpus, 0);
    team_run_tasks(team, 0, NULL, NULL); /* every member is in its place after this */
    return team;
}

void team_destroy(struct team *team)
{
    announce(team, (struct order){.kind = ORDER_QUIT});
    for (size_t i = 1; i < team->size; i++)
        pthread_join(team->members[i].thread, NULL);
    free(team);
}
