/* A searcher takes cache lines from busy workers and time from other threads, so
 * it adapts three habits to what has paid:
 *
 * Spin: how long it searches. A spin that a long sleep follows was wasted.
 *
 * Patience: how many polls pass before it looks at other workers' woken fibers.
 * Their owners mostly take them soon, and moving one brings its stack along.
 *
 * Restraint: how many polls pass before it steals at all. A job that ends sooner
 * than a steal is better left to an owner that is working through its jobs.
 */
#include "sched/search.h"

#include "sched/choose.h"
#include "sched/steal.h"

/* The longest spin: about twice what it costs to sleep and be woken. */
#ifndef SPIN_NS
#define SPIN_NS 50000
#endif
#define SHORTEST_SPIN_NS (SPIN_NS / 50)
#ifndef MOST_PATIENCE
#define MOST_PATIENCE 8
#endif
#ifndef MOST_RESTRAINT
#define MOST_RESTRAINT 63
#endif

enum {
    /* After each such stretch of spinning, other threads that want this CPU get it.
     * Where workers outnumber CPUs, one of those likely has the job that is needed. */
    COURTESY_NS = 10000,
    CROWDED_COURTESY_NS = 200,
    STEAL_COST_NS = 200,
    STEALS_PER_TIMING = 8,
    JOBS_OF_A_BUSY_OWNER = 4,
    POLLS_PER_CLOCK_READING = 4,
};

void wf_search_learn(struct worker *w, int64_t slept_ns)
{
    struct habits *habits = &w->habits;
    habits->patience = 0; /* whatever woke it has waited long enough */
    habits->spin_ns = slept_ns < 2 * (int64_t)SPIN_NS
                          ? SPIN_NS
                          : SHORTEST_SPIN_NS + (habits->spin_ns - SHORTEST_SPIN_NS) / 4;
}

/* Judges the last steal, now that its work has run out. */
static void learn_restraint(struct habits *habits)
{
    bool wasteful = false;
    if (habits->stole_at && wf_now() - habits->stole_at < STEAL_COST_NS) {
        uint64_t jobs = tally_read(&habits->victim->tally.jobs);
        wasteful = jobs - habits->victim_jobs >= JOBS_OF_A_BUSY_OWNER;
        habits->victim_jobs = jobs;
    }
    habits->restraint = wasteful ? (2 * habits->restraint + 1) & MOST_RESTRAINT : 0;
    habits->stole_at = 0;
}

static const struct task *steal_and_learn(struct worker *w, bool fibers_too)
{
    struct habits *habits = &w->habits;
    const struct task *task = wf_steal(w, LEVEL_LOW, fibers_too);
    if (fibers_too)
        habits->patience = task ? 0 : habits->patience + (habits->patience < MOST_PATIENCE);
    if (task && task->kind != TASK_RESUME &&
        (habits->restraint > 0 || w->tally.steals % STEALS_PER_TIMING == 0))
        habits->stole_at = wf_now();
    return task;
}

struct spin {
    int64_t budget, courtesy;
    int64_t began, lasted, yielded;
};

/* Goes by the reading before, so that a search looks once more after being descheduled. */
static bool spin_goes_on(struct spin *spin, const struct weft_scheduler *s)
{
    if (spin->lasted > (load_relaxed(&s->draining) ? SHORTEST_SPIN_NS : spin->budget))
        return false;
    int64_t now = wf_now();
    spin->began = spin->began ? spin->began : now;
    spin->lasted = now - spin->began;
    if (spin->lasted - spin->yielded >= spin->courtesy) {
        wf_thread_yield();
        spin->yielded = spin->lasted;
    }
    return true;
}

const struct task *wf_search(struct worker *w)
{
    struct habits *habits = &w->habits;
    learn_restraint(habits);
    struct spin spin = {
        .budget = habits->spin_ns,
        .courtesy = w->scheduler->crowded ? CROWDED_COURTESY_NS : COURTESY_NS,
    };
    unsigned next_look_at_fibers = habits->patience;
    for (unsigned polls = 1; !load_relaxed(&w->dismissed); polls++) {
        const struct task *task = choose(w, LEVEL_LOW);
        if (!task && polls > habits->restraint && wf_idle_begin_search(w)) {
            bool fibers_too = polls > next_look_at_fibers;
            if (fibers_too)
                next_look_at_fibers = polls + polls / 2;
            task = steal_and_learn(w, fibers_too);
        }
        if (task) {
            if (spin.lasted > spin.budget / 2)
                habits->spin_ns = SPIN_NS; /* it nearly gave up too soon */
            wf_idle_end_search(w);
            return task;
        }
        cpu_relax();
        if (polls % POLLS_PER_CLOCK_READING == 0 && polls > habits->restraint &&
            !spin_goes_on(&spin, w->scheduler))
            break;
    }
    return NULL;
}
