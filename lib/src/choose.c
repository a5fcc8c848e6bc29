#include "choose.h"

#include "process.h"
#include "steal.h"
#include "timer.h"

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

/* Whether anything but its own new jobs waits for this worker. */
static bool others_wait(struct worker *w, enum level level)
{
    const struct weft_scheduler *s = w->scheduler;
    struct fiber *fiber = level == LEVEL_NORMAL ? watch_take(w) : NULL;
    if (fiber)
        ready_resume(w, fiber, RING_WOKEN);
    return shelf_may_hold_tasks(w, level, RING_WOKEN) ||
           shelf_may_hold_tasks(w, level, RING_YIELDED) || !queue_is_empty(&w->mail[level]) ||
           !queue_is_empty(&s->submitted[level]) ||
           (w->is_main && !queue_is_empty(&s->main_mail[level]));
}

static bool may_have_work(struct worker *w, enum level level)
{
    return shelf_may_hold_tasks(w, level, RING_JOBS) || others_wait(w, level);
}

/* ---- Fairness ---- */

/* Newest-first never reaches a job under others that keep coming. */
static void promote_buried_job(struct worker *w, enum level level)
{
    struct shelf *shelf = &w->shelves[level][RING_JOBS];
    uint64_t oldest = load_relaxed(&shelf->ring.oldest);
    bool buried = w->ends[level][RING_JOBS].next - oldest > 1 || !queue_is_empty(&shelf->backlog);
    bool was_buried = w->fairness.had_buried_job[level];
    w->fairness.had_buried_job[level] = buried && !was_buried;
    const struct task *task = buried && was_buried ? take_oldest(w, level, RING_JOBS) : NULL;
    if (task) {
        struct task copy = *task;
        ready_push(w, RING_WOKEN, &copy);
    }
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

/* Each job that an audit starts out of order may tie up a stack, so audits grow
 * rarer as stacks pile up. */
static void audit(struct worker *w, int64_t now)
{
    struct weft_scheduler *s = w->scheduler;
    size_t piles = load_relaxed(&s->stacks.count) / STACKS_PER_PERIOD / (size_t)s->worker_count;
    int64_t period = AUDIT_PERIOD_NS * (int64_t)(1 + piles);
    w->fairness.next_audit =
        now + (period < LONGEST_AUDIT_PERIOD_NS ? period : LONGEST_AUDIT_PERIOD_NS);

    unsigned attention = attention_of(s);
    enum level first = most_urgent_level(attention);
    enum level last = first == LEVEL_HIGH ? LEVEL_LOW : LEVEL_NORMAL;
    for (enum level level = first; level <= last; level++)
        promote_buried_job(w, level);
    relieve_stuck_worker(w, first, last);
    if (attention & ATTEND_TIMERS)
        wf_timers_stand_down(s);
}

static void tick(struct worker *w)
{
    struct fairness *fairness = &w->fairness;
    w->turns_to_tick = TURNS_PER_TICK;
    /* Polling pays only for short waits. */
    wf_watch_evict(w, fairness->watch_mark);
    fairness->watch_mark = w->watch.tail;
    int64_t now = wf_now_at_most();
    if (now >= fairness->next_audit)
        audit(w, now);
}

static const struct task *take_in_turn(struct worker *w, enum level level)
{
    uint8_t *next = &w->fairness.next_source[level];
    const struct task *task = NULL;
    for (int tried = 0; tried < SOURCES && !task; tried++) {
        task = take_from(w, level, *next);
        *next = (*next + 1) % SOURCES;
    }
    return task;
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
    tick(w);
    if (!others_wait(w, level))
        return true;
    w->turns_to_tick = 0;
    return false;
}
