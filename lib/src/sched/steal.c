#include "sched/steal.h"

#include "sched/choose.h"
#include "sched/fiber.h"
#include "sched/idle.h"

struct worker *wf_victim(struct worker *w, unsigned turn)
{
    weft_scheduler *s = w->scheduler;
    struct search *search = &w->search;
    unsigned near = (unsigned)search->near_count, others = (unsigned)s->worker_count - 1;
    unsigned round = near + (others > near ? FAR_VICTIMS : 0);
    turn = turn < round ? turn : round > 1 ? turn % round : 0;
    if (turn < near)
        return &s->workers[search->near[turn]];
    search->random = search->random * 1664525 + 1013904223;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): only a worker with peers has victims */
    int other = (int)((search->random >> 8) % others);
    return &s->workers[other + (other >= w->index)];
}

static bool steal_task(struct worker *w, struct worker *victim, enum level level)
{
    struct public_tasks *tasks = &victim->tasks[level];
    size_t half = (queue_length(&tasks->backlog) + 1) / 2;
    if (half > 0 && wf_take_batch(w, level, &tasks->backlog, QUEUE_OLDEST, NULL, half))
        return true;
    if (!ring_steal(&tasks->ring, &w->taken))
        return false;
    if (!(w->taken.flags & TASK_RANGE) || !w->taken.halvings)
        note_theft(victim);
    return true;
}

static struct choice steal_at(struct worker *w, struct worker *victim, enum level level,
                              enum reach reach)
{
    struct choice choice = NO_CHOICE;
    if (steal_task(w, victim, level))
        choice.task = &w->taken;
    else if (reach >= REACH_FIBERS &&
             (choice.fiber = wf_steal_fiber(victim, level, reach == REACH_POLLED)))
        fiber_prefetch(choice.fiber);
    else
        return choice;
    set_level(w, level);
    w->search.victim = victim;
    tally_add(&w->tally.steals, 1);
    for (int i = 0; i < w->search.near_count; i++)
        tally_add(&w->tally.near_steals, w->search.near[i] == victim->index);
    return choice;
}

static bool is_offered(weft_scheduler *s, enum level level)
{
    for (int i = 0; i < s->worker_count; i++)
        if (wf_offers(&s->workers[i], level))
            return true;
    return false;
}

struct choice wf_steal_by_hint(struct worker *w, enum level level)
{
    weft_scheduler *s = w->scheduler;
    struct choice choice = NO_CHOICE;
    for (int step = 1; step < s->worker_count && !is_chosen(choice); step++)
        choice = steal_at(w, &s->workers[(w->index + step) % s->worker_count], level, REACH_FIBERS);
    if (!is_chosen(choice)) {
        tally_shared_write(w);
        store_relaxed(&s->hints[level], false);
        fence_full(); /* pairs with the publisher's fence */
        if (is_offered(s, level))
            wf_raise_hint(s, level);
    }
    return choice;
}

/* More urgent work is left to the hint, which each choice looks at. */
struct choice wf_steal(struct worker *w, struct worker *victim, enum level lowest, enum reach reach)
{
    struct choice choice = NO_CHOICE;
    if (reach >= REACH_FIBERS) {
        wf_ask(victim);
        choice = steal_at(w, victim, LEVEL_HIGH, reach);
    }
    if (!is_chosen(choice) && lowest >= LEVEL_NORMAL)
        choice = steal_at(w, victim, LEVEL_NORMAL, reach);
    if (is_chosen(choice) || lowest < LEVEL_LOW || reach < REACH_FIBERS || shuns(w, LEVEL_LOW) ||
        !wf_offers(victim, LEVEL_LOW))
        return choice;
    if (load_relaxed(&w->scheduler->hints[LEVEL_NORMAL]))
        choice = wf_steal_by_hint(w, LEVEL_NORMAL);
    return is_chosen(choice) ? choice : steal_at(w, victim, LEVEL_LOW, REACH_FIBERS);
}
