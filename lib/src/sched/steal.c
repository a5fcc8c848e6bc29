#include "sched/steal.h"

#include "sched/choose.h"
#include "sched/fiber.h"

enum { FAR_TRIES = 4 };

static const struct task *count_steal(struct worker *w, struct worker *victim)
{
    tally_add(&w->tally.steals, 1);
    w->habits.victim = victim;
    for (int i = 0; i < w->near_count; i++)
        if (w->near[i] == victim->index)
            tally_add(&w->tally.near_steals, 1);
    return &w->taken;
}

static const struct task *steal_from_shelf(struct worker *w, struct worker *victim,
                                           enum level level, enum ring_kind kind)
{
    struct shelf *shelf = &victim->shelves[level][kind];
    if (kind == RING_JOBS ? take_batch(w, &shelf->backlog, QUEUE_OLDEST)
                          : take_one(w, &shelf->backlog))
        return count_steal(w, victim);
    return ring_steal(&shelf->ring, &w->taken) ? count_steal(w, victim) : NULL;
}

static const struct task *steal_fiber(struct worker *w, struct worker *victim, enum level level,
                                      bool choosy)
{
    const struct task *task = steal_from_shelf(w, victim, level, RING_WOKEN);
    struct fiber *fiber =
        !task && level == LEVEL_NORMAL ? wf_watch_steal(&victim->watch, choosy ? w : NULL) : NULL;
    if (fiber) {
        set_resume_task(&w->taken, fiber, level);
        task = count_steal(w, victim);
    }
    if (!task)
        task = steal_from_shelf(w, victim, level, RING_YIELDED);
    if (task && task->kind == TASK_RESUME)
        fiber_prefetch(task->fiber);
    return task;
}

const struct task *wf_steal_from(struct worker *w, struct worker *victim, enum level level)
{
    const struct task *task = steal_fiber(w, victim, level, false);
    return task ? task : steal_from_shelf(w, victim, level, RING_JOBS);
}

/* ---- Victims ---- */

static uint32_t next_random(struct worker *w)
{
    w->habits.random = w->habits.random * 1664525 + 1013904223;
    return w->habits.random >> 8;
}

static int victims_per_sweep(const struct worker *w)
{
    return w->near_count + (w->scheduler->worker_count - 1 > w->near_count ? FAR_TRIES : 0);
}

/* The near workers in order, then any others. */
static struct worker *victim_in_sweep(struct worker *w, int turn)
{
    struct weft_scheduler *s = w->scheduler;
    if (turn < w->near_count)
        return &s->workers[w->near[turn]];
    int other = (int)(next_random(w) % (uint32_t)(s->worker_count - 1));
    return &s->workers[other + (other >= w->index)];
}

static const struct task *steal_job(struct worker *w)
{
    const struct task *task = NULL;
    for (int turn = 0, turns = victims_per_sweep(w); turn < turns && !task; turn++)
        task = steal_from_shelf(w, victim_in_sweep(w, turn), LEVEL_NORMAL, RING_JOBS);
    return task;
}

static const struct task *steal_waiting_fiber(struct worker *w)
{
    const struct task *task = NULL;
    for (int turn = 0, turns = victims_per_sweep(w); turn < turns && !task; turn++)
        task = steal_fiber(w, victim_in_sweep(w, turn), LEVEL_NORMAL, true);
    return task;
}

/* ---- Looking everywhere ---- */

static bool workers_hold_tasks(struct weft_scheduler *s, enum level level)
{
    for (int i = 0; i < s->worker_count; i++) {
        struct worker *w = &s->workers[i];
        for (int kind = 0; kind < RING_KINDS; kind++) {
            struct shelf *shelf = &w->shelves[level][kind];
            if (!ring_is_empty(&shelf->ring) || !queue_is_empty(&shelf->backlog))
                return true;
        }
        if (level == LEVEL_NORMAL && !wf_watch_is_quiet(&w->watch))
            return true;
    }
    return false;
}

bool wf_work_to_steal(struct weft_scheduler *s)
{
    bool all_levels = attention_of(s) & ATTEND_PRIORITIES;
    for (enum level level = 0; level < LEVELS; level++)
        if ((all_levels || level == LEVEL_NORMAL) &&
            (!inbox_is_empty(&s->for_any, level) || workers_hold_tasks(s, level)))
            return true;
    return false;
}

const struct task *wf_steal_by_hint(struct worker *w, enum level level)
{
    struct weft_scheduler *s = w->scheduler;
    if (!load_relaxed(&s->level_hints[level]))
        return NULL;
    const struct task *task = NULL;
    for (int turn = 0; turn < w->near_count && !task; turn++)
        task = wf_steal_from(w, victim_in_sweep(w, turn), level);
    for (int step = 1; step < s->worker_count && !task && s->worker_count - 1 > w->near_count;
         step++)
        task = wf_steal_from(w, &s->workers[(w->index + step) % s->worker_count], level);
    if (!task) {
        tally_shared_write(w);
        store_relaxed(&s->level_hints[level], false);
        fence_full(); /* pairs with the hint fence */
        if (workers_hold_tasks(s, level))
            store_relaxed(&s->level_hints[level], true);
    }
    return task;
}

const struct task *wf_steal(struct worker *w, enum level lowest, bool fibers_too)
{
    struct weft_scheduler *s = w->scheduler;
    bool all_levels = attention_of(s) & ATTEND_PRIORITIES;
    const struct task *task = all_levels ? wf_steal_by_hint(w, LEVEL_HIGH) : NULL;
    if (task || lowest == LEVEL_HIGH)
        return task;
    task = steal_job(w);
    if (!task && fibers_too)
        task = steal_waiting_fiber(w);
    if (!task && lowest == LEVEL_LOW && load_relaxed(&s->level_hints[LEVEL_LOW])) {
        task = wf_steal_by_hint(w, LEVEL_NORMAL);
        if (!task)
            task = wf_steal_by_hint(w, LEVEL_LOW);
    }
    return task;
}
