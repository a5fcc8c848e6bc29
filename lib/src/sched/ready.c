#include "sched/ready.h"

#include "sched/idle.h"
#include "sched/inbox.h"

/* ---- The owner ---- */

void wf_make_ready(struct worker *w, struct fiber *fiber, enum list_kind kind)
{
    if (unlikely(!may_run_on(fiber->job, w))) {
        wf_post_fiber(w->scheduler, fiber);
        return;
    }
    enum level level = fiber->level;
    bool movable = fiber_is_movable(fiber);
    if (unlikely(level != w->level))
        wf_share(w);
    bool latched = own_state_enter(w);
    list_append(&w->ready.lists[level][kind], fiber);
    own_state_leave(w, latched);
    if (unlikely(latched) && movable)
        notify(w->scheduler, level);
    if (kind == LIST_WOKEN) /* of any level: a searcher would overlook it otherwise */
        set_duty(w, level == w->level ? DUTY_WOKEN : DUTY_LOOK, true);
}

struct fiber *wf_take_ready(struct worker *w, enum level level, enum list_kind kind,
                            const void *done)
{
    struct list *list = &w->ready.lists[level][kind];
    bool polls = level == LEVEL_NORMAL && kind == LIST_WOKEN && has_duty(w, DUTY_POLLING);
    if (list_is_empty(list) && !polls)
        return NULL;
    bool latched = own_state_enter(w);
    struct fiber *fiber = polls ? woken_take(w) : list_take(list, done);
    own_state_leave(w, latched);
    return fiber;
}

bool wf_some_poll_is_over(struct worker *w)
{
    bool latched = own_state_enter(w), over = false;
    for (uint32_t at = w->ready.head; at != w->ready.tail && !over; at++)
        over = polled_is_over(polled_at(&w->ready, at));
    own_state_leave(w, latched);
    return over;
}

void wf_offer_polled(struct worker *w)
{
    fence_full(); /* the publisher's fence */
    if (load_relaxed(&w->scheduler->sleepers) && wf_polls_for_thieves(w))
        wf_idle_summon(w->scheduler, LEVEL_NORMAL);
}

void wf_evict(struct worker *w, uint32_t position)
{
    struct ready *ready = &w->ready;
    while (has_duty(w, DUTY_POLLING)) {
        bool latched = own_state_enter(w);
        bool due = (int32_t)(position - ready->head) > 0;
        struct fiber *fiber = due ? polled_remove(ready, ready->head) : NULL;
        set_duty(w, DUTY_POLLING, ready->head != ready->tail);
        own_state_leave(w, latched);
        if (!fiber)
            return;
        wf_make_ready(w, fiber, LIST_WOKEN);
    }
}

void wf_give_up_fibers(struct worker *w)
{
    wf_evict(w, w->ready.tail);
    for (enum level level = 0; level < LEVELS; level++)
        for (enum list_kind kind = 0; kind < LIST_KINDS; kind++)
            for (struct fiber *fiber; (fiber = wf_take_ready(w, level, kind, NULL));)
                wf_post_fiber(w->scheduler, fiber);
}

/* ---- Thieves ---- */

static bool may_poll_any(const struct ready *ready)
{
    return load_relaxed(&ready->head) != load_relaxed(&ready->tail);
}

static bool lists_offer(const struct ready *ready, enum level level)
{
    for (enum list_kind kind = 0; kind < LIST_KINDS; kind++)
        if (load_relaxed(&ready->lists[level][kind].movable) > 0)
            return true;
    return false;
}

/* With the latch. Returns `tail` if there is none. */
static uint32_t find_polled(struct ready *ready, bool even_if_waiting)
{
    uint32_t at = ready->head;
    while (at != ready->tail && !((even_if_waiting || polled_is_over(polled_at(ready, at))) &&
                                  fiber_is_movable(polled_at(ready, at)->fiber)))
        at++;
    return at;
}

static struct fiber *take_for_thief(struct ready *ready, enum level level, bool evict)
{
    struct fiber *fiber = list_take_movable(&ready->lists[level][LIST_WOKEN]);
    uint32_t at = !fiber && level == LEVEL_NORMAL ? find_polled(ready, evict) : ready->tail;
    if (at != ready->tail)
        return polled_remove(ready, at);
    for (enum list_kind kind = LIST_PAUSED; kind < LIST_KINDS && !fiber; kind++)
        fiber = list_take_movable(&ready->lists[level][kind]);
    return fiber;
}

struct fiber *wf_steal_fiber(struct worker *victim, enum level level, bool evict)
{
    struct ready *ready = &victim->ready;
    if (!is_sharing(victim) ||
        !(lists_offer(ready, level) || (level == LEVEL_NORMAL && may_poll_any(ready))))
        return NULL;
    latch_close(&ready->latch);
    struct fiber *fiber = is_sharing(victim) ? take_for_thief(ready, level, evict) : NULL;
    if (fiber)
        note_theft(victim);
    latch_open(&ready->latch);
    return fiber;
}

bool wf_offers(struct worker *victim, enum level level)
{
    return !ring_is_empty(&victim->tasks[level].ring) ||
           queue_length(&victim->tasks[level].backlog) > 0 ||
           (is_sharing(victim) && lists_offer(&victim->ready, level));
}

bool wf_polls_for_thieves(struct worker *victim)
{
    struct ready *ready = &victim->ready;
    if (!may_poll_any(ready))
        return false;
    latch_close(&ready->latch);
    bool found = !is_sharing(victim) || find_polled(ready, true) != ready->tail;
    latch_open(&ready->latch);
    return found;
}
