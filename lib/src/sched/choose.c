#include "sched/choose.h"

#include "sched/job.h"
#include "sched/process.h"
#include "sched/steal.h"
#include "sched/timer.h"

#ifndef TURNS_PER_TICK
#define TURNS_PER_TICK 64
#endif
#define AUDIT_PERIOD_NS INT64_C(4000000)
#define LONGEST_AUDIT_PERIOD_NS INT64_C(1000000000)

enum { STACKS_PER_PERIOD = 8 };

static enum level most_urgent_level(unsigned attention)
{
    return attention & ATTEND_PRIORITIES ? LEVEL_HIGH : LEVEL_NORMAL;
}

static bool shelf_may_hold_tasks(const struct worker *w, enum level level, enum ring_kind kind)
{
    return ring_may_hold_tasks(&w->ends[level][kind]) ||
           !queue_is_empty(&w->shelves[level][kind].backlog);
}

/* Whether a job that has begun waits for this worker. */
static bool fibers_wait(struct worker *w, enum level level)
{
    const struct weft_scheduler *s = w->scheduler;
    struct fiber *fiber = level == LEVEL_NORMAL ? watch_take(w) : NULL;
    if (fiber)
        ready_resume(w, fiber, RING_WOKEN);
    return shelf_may_hold_tasks(w, level, RING_WOKEN) ||
           shelf_may_hold_tasks(w, level, RING_YIELDED) || !queue_is_empty(&w->mail[level]) ||
           !queue_is_empty(&s->for_any.woken[level]) ||
           (w->is_main && !queue_is_empty(&s->for_main.woken[level]));
}

static bool main_jobs_wait(const struct worker *w, enum level level)
{
    return w->is_main && !queue_is_empty(&w->scheduler->for_main.jobs[level]);
}

static bool may_have_work(struct worker *w, enum level level)
{
    return shelf_may_hold_tasks(w, level, RING_JOBS) || fibers_wait(w, level) ||
           !queue_is_empty(&w->scheduler->for_any.jobs[level]) || main_jobs_wait(w, level);
}

/* ---- Fairness ----
 *
 * A job that starts out of turn buries the work in progress under its own, and
 * ties up a stack. So a worker has one such trial at a time: the next begins when
 * that one ends, or at an audit. Short jobs get a turn at each tick, and long ones
 * do not pile up.
 */

static bool may_begin_trial(const struct worker *w)
{
    return !load_relaxed(&w->fairness.trial_runs);
}

/* Newest-first never reaches a job under others that keep coming. */
static bool has_buried_job(struct worker *w, enum level level)
{
    enum { AUDITS_TO_BURY = 2 };
    struct shelf *shelf = &w->shelves[level][RING_JOBS];
    if (!queue_is_empty(&shelf->backlog))
        return w->fairness.backlog_audits[level] >= AUDITS_TO_BURY;
    uint64_t oldest = load_relaxed(&shelf->ring.oldest);
    return w->ends[level][RING_JOBS].next - oldest > 1 &&
           (uint8_t)(w->fairness.epoch - ring_slot(&shelf->ring, oldest)->task.epoch) >=
               AUDITS_TO_BURY;
}

/* A worker that never runs dry never steals, so it checks on one other at a time. */
static void relieve_stuck_worker(struct worker *w, enum level first, enum level last)
{
    struct weft_scheduler *s = w->scheduler;
    struct fairness *fairness = &w->fairness;
    struct worker *suspect = &s->workers[fairness->suspect];
    bool stuck = suspect != w && progress_of(suspect) == fairness->suspect_progress;
    for (enum level level = first; stuck && level <= last; level++)
        if (wf_steal_from(w, suspect, level)) {
            struct task copy = w->taken;
            ready_push(w, RING_WOKEN, &copy);
            return;
        }
    fairness->suspect = (fairness->suspect + 1) % s->worker_count;
    fairness->suspect_progress = progress_of(&s->workers[fairness->suspect]);
}

/* Each audit may tie up a stack, so audits grow rarer as stacks pile up. Those that
 * a past burst left in the pool do not count. */
static void audit(struct worker *w, int64_t now)
{
    struct weft_scheduler *s = w->scheduler;
    size_t pooled = load_relaxed(&s->spare_fibers->spares.count);
    size_t stacks = s->services->count_fibers(s);
    size_t piles =
        (stacks > pooled ? stacks - pooled : 0) / STACKS_PER_PERIOD / (size_t)s->worker_count;
    int64_t period = AUDIT_PERIOD_NS * (int64_t)(1 + piles);
    w->fairness.next_audit =
        now + (period < LONGEST_AUDIT_PERIOD_NS ? period : LONGEST_AUDIT_PERIOD_NS);

    unsigned attention = attention_of(s);
    enum level first = most_urgent_level(attention);
    enum level last = first == LEVEL_HIGH ? LEVEL_LOW : LEVEL_NORMAL;
    w->fairness.epoch++;
    store_relaxed(&w->fairness.trial_runs, false);
    for (enum level level = first; level <= last; level++) {
        uint8_t *audits = &w->fairness.backlog_audits[level];
        bool found = !queue_is_empty(&w->shelves[level][RING_JOBS].backlog);
        *audits = found ? *audits + (*audits < UINT8_MAX) : 0;
    }
    relieve_stuck_worker(w, first, last);
    if (attention & ATTEND_TIMERS)
        wf_timers_stand_down(s);
}

/* Returns whether it was time for an audit. */
static bool tick(struct worker *w)
{
    struct fairness *fairness = &w->fairness;
    w->turns_to_tick = TURNS_PER_TICK;
    /* Polling pays only for short waits. */
    wf_watch_evict(w, fairness->watch_mark);
    fairness->watch_mark = w->watch.tail;
    int64_t now = wf_now_at_most();
    if (now < fairness->next_audit)
        return false;
    audit(w, now);
    return true;
}

/* Buried jobs take their turn after the sources. */
enum { TURN_OF_BURIED = SOURCES, TURNS };

static const struct task *take_for_turn(struct worker *w, enum level level, int turn)
{
    if (turn != SOURCE_MAIN_JOBS && turn != SOURCE_SUBMITTED && turn != TURN_OF_BURIED)
        return take_from(w, level, turn);
    if (!may_begin_trial(w) || (turn == TURN_OF_BURIED && !has_buried_job(w, level)))
        return NULL;
    const struct task *task = turn == TURN_OF_BURIED ? take_oldest(w, level, RING_JOBS)
                              : turn == SOURCE_SUBMITTED
                                  ? take_one(w, &w->scheduler->for_any.jobs[level])
                                  : take_from(w, level, turn);
    w->fairness.trial_is_next = task != NULL;
    store_relaxed(&w->fairness.trial_runs, task != NULL);
    return task;
}

static const struct task *take_in_turn(struct worker *w, enum level level)
{
    uint8_t *next = &w->fairness.next_turn[level];
    const struct task *task = NULL;
    for (int tried = 0; tried < TURNS && !task; tried++) {
        task = take_for_turn(w, level, *next);
        *next = (*next + 1) % TURNS;
    }
    return task ? task : take_preferred(w, level);
}

struct worker *wf_run_trial(struct worker *w, const struct task *task)
{
    w->fairness.trial_is_next = false;
    struct worker *ends_on = wf_run(w, task);
    store_relaxed(&w->fairness.trial_runs, false);
    return ends_on;
}

/* ---- Choosing ---- */

/* Returns false if this thread must stop serving. */
static bool attend(struct worker *w, unsigned attention)
{
    if (attention & ATTEND_FORKED)
        wf_fatal_after_fork();
    if (attention & ATTEND_TIMERS)
        wf_timers_fire(w);
    return !(attention & ATTEND_DISMISSAL) || !load_relaxed(&w->dismissed);
}

static bool may_have_work_below(struct worker *w, enum level level, enum level lowest)
{
    while (++level <= lowest)
        if (may_have_work(w, level))
            return true;
    return false;
}

const struct task *wf_choose_carefully(struct worker *w, enum level lowest)
{
    struct weft_scheduler *s = w->scheduler;
    if (!attend(w, attention_of(s)))
        return NULL;
    bool in_turn = w->turns_to_tick <= 0;
    if (in_turn)
        tick(w);

    enum level first = most_urgent_level(attention_of(s));
    enum level last = first == LEVEL_HIGH ? lowest : LEVEL_NORMAL;
    const struct task *task = NULL;
    for (enum level level = first; level <= last && !task; level++) {
        task = in_turn ? take_in_turn(w, level) : take_preferred(w, level);
        if (!task && level < last && load_relaxed(&s->level_hints[level]) &&
            may_have_work_below(w, level, last))
            task = wf_steal_by_hint(w, level);
    }
    return task;
}

bool wf_choose_is_outranked(struct worker *w, enum level level)
{
    for (enum level above = most_urgent_level(attention_of(w->scheduler)); above < level; above++)
        if (may_have_work(w, above))
            return true;
    return false;
}

bool wf_choose_allows_inline(struct worker *w, enum level level)
{
    struct weft_scheduler *s = w->scheduler;
    unsigned attention = attention_of(s);
    if (!attend(w, attention))
        return false;
    for (enum level above = most_urgent_level(attention); above < level; above++)
        if (load_relaxed(&s->level_hints[above]) || may_have_work(w, above))
            return false;
    if (w->turns_to_tick > 0)
        return true;
    bool audited = tick(w);
    /* Main-thread jobs go before this one's own, so each that interrupts it leaves a stack behind.
     */
    bool trial_waits = has_buried_job(w, level) || !queue_is_empty(&s->for_any.jobs[level]) ||
                       (audited && main_jobs_wait(w, level));
    if (!fibers_wait(w, level) && !(trial_waits && may_begin_trial(w)))
        return true;
    w->turns_to_tick = 0;
    return false;
}
