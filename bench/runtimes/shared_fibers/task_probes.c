/* The fibers of the articles' design as the tasks of the claims' probes. */
#include "runner/task_probes.h"

#include "runner/placement.h"
#include "runtimes/shared_fibers/shared_fibers.h"

static PROBE_LINE struct shared_mutex article_mutex;
static PROBE_LINE struct shared_counter article_started;
static struct probe *current;

static void article_open(struct gate *gate)
{
    shared_counter_add((struct shared_counter *)&gate->signal, -1);
}

static void article_pass(struct gate *gate)
{
    shared_wait((struct shared_counter *)&gate->signal, -++gate->passes);
}

static void article_lock(void)
{
    shared_mutex_lock(&article_mutex);
}

static void article_unlock(void)
{
    shared_mutex_unlock(&article_mutex);
}

static void article_start(void (*fn)(void *), void *arg, bool urgent)
{
    shared_kick(fn, arg, urgent, &article_started);
}

static void article_join(void)
{
    shared_wait(&article_started, 0);
}

static void article_party(void *party)
{
    current->party(current, (int)(intptr_t)party);
}

static void article_together(struct probe *p)
{
    struct shared_counter parties = {0};
    current = p;
    for (intptr_t i = 0; i < p->parties; i++)
        shared_kick(article_party, (void *)i, false, &parties);
    shared_wait(&parties, 0);
}

static int64_t article_suspensions(void)
{
    return (int64_t)shared_stats().suspensions;
}

static void article_measure(void *p)
{
    probe_measure(p);
}

static void enter_article(struct probe *p)
{
    static const struct task_kind kind = {article_open,     article_pass,  article_lock,
                                          article_unlock,   article_start, article_join,
                                          TASK_STACK_BYTES, true};
    tasks = &kind;
    shared_run(p->cores, p->cpus, article_measure, p);
}

static const struct probe_host host = {enter_article, article_together, shared_yield,
                                       article_suspensions};

const struct probe_row shared_task_rows[] = {
    {"ring", "fibers-shared", &host, ring_party},
    {"indirect", "fibers-shared", &host, indirect_party},
    {"idle", "fibers-shared", &host, idle_party},
    {"lock-wait", "fibers-shared", &host, lock_wait_party},
    {"chain", "fibers-shared", &host, chain_party},
    {"resident", "fibers-shared", &host, resident_party},
    {0},
};
