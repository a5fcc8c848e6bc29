/* Each worker has a heap of timers, and the scheduler a lower bound on all of
 * them. The bound is written only by a timer that undercuts it and when it has
 * passed, so time-outs that are cancelled again touch nothing shared. */
#include "sched/timer.h"

#include "sched/idle.h"

/* Returns whether the bound moved. */
static bool lower_bound_to(struct worker *w, int64_t deadline)
{
    struct weft_scheduler *s = w->scheduler;
    int64_t bound;
    do {
        bound = load_relaxed(&s->next_deadline);
        if (bound <= deadline)
            return false;
    } while (!compare_and_swap(&s->next_deadline, bound, deadline));
    tally_shared_write(w);
    fence_after_update(); /* pairs with the one in wf_timers_stand_down */
    if (!(attention_of(s) & ATTEND_TIMERS))
        fetch_or(&s->attention, ATTEND_TIMERS);
    return true;
}

void wf_timers_stand_down(struct weft_scheduler *s)
{
    if (load_relaxed(&s->next_deadline) != WEFT_FOREVER)
        return;
    fetch_and(&s->attention, ~(unsigned)ATTEND_TIMERS);
    fence_after_update();
    if (load_relaxed(&s->next_deadline) != WEFT_FOREVER) {
        fetch_or(&s->attention, ATTEND_TIMERS);
        wf_idle_cover_timers(s);
    }
}

static void set_heap(struct timers *timers, struct heap_node *heap)
{
    timers->heap = heap;
    store_relaxed(&timers->earliest, heap ? heap->key : WEFT_FOREVER);
}

static void remove_timer(struct timers *timers, struct waiter *waiter)
{
    set_heap(timers, wf_heap_remove(timers->heap, &waiter->timer));
    waiter->timer_runs = false;
}

bool wf_timer_start(struct worker *w, struct waiter *waiter)
{
    latch_close(&w->timers.latch);
    fence_after_update(); /* pairs with the one in wf_timers_fire */
    waiter->timer_runs = true;
    set_heap(&w->timers, wf_heap_insert(w->timers.heap, &waiter->timer));
    latch_open(&w->timers.latch);
    return lower_bound_to(w, waiter->timer.key);
}

void wf_timer_cancel(struct worker *owner, struct waiter *waiter)
{
    latch_close(&owner->timers.latch);
    if (waiter->timer_runs)
        remove_timer(&owner->timers, waiter);
    latch_open(&owner->timers.latch);
}

static void collect_due(struct timers *timers, int64_t now, struct wake_list *due)
{
    latch_close(&timers->latch);
    while (timers->heap && timers->heap->key <= now) {
        struct waiter *waiter = CONTAINER_OF(timers->heap, struct waiter, timer);
        remove_timer(timers, waiter);
        if (waiter_claim(waiter, CLAIMED_BY_DEADLINE))
            wake_list_add(due, waiter);
    }
    latch_open(&timers->latch);
}

void wf_timers_fire(struct worker *w)
{
    struct weft_scheduler *s = w->scheduler;
    int64_t bound = load_relaxed(&s->next_deadline);
    if (!deadline_has_passed(bound) || !compare_and_swap(&s->next_deadline, bound, WEFT_FOREVER))
        return;
    fence_after_update();
    int64_t now = wf_now();
    tally_shared_write(w);

    struct wake_list due = {0};
    int64_t earliest = WEFT_FOREVER;
    for (int i = 0; i < s->worker_count; i++) {
        struct timers *timers = &s->workers[i].timers;
        /* A worker that is adding a timer may have seen the old bound. */
        if (load_acquire(&timers->latch) == LATCH_CLOSED || load_relaxed(&timers->earliest) <= now)
            collect_due(timers, now, &due);
        int64_t next = load_relaxed(&timers->earliest);
        earliest = next < earliest ? next : earliest;
    }
    if (lower_bound_to(w, earliest))
        wf_idle_cover_timers(s);
    wake_all(w, &due);
}

int64_t weft_now(void)
{
    return wf_now();
}

void weft_sleep_until(int64_t deadline)
{
    struct worker *w = current_worker();
    if (deadline_has_passed(deadline)) {
        if (w)
            weft_yield(); /* or a loop of short sleeps would keep the worker to itself */
        return;
    }
    struct waiter waiter;
    waiter_init(&waiter, w, "weft_sleep", NULL, deadline);
    wf_park(w, &waiter);
}

void weft_sleep(int64_t ns)
{
    int64_t deadline;
    weft_sleep_until(__builtin_add_overflow(wf_now(), ns, &deadline) ? WEFT_FOREVER : deadline);
}
