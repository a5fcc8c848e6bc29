/* Each worker has a heap of timers, and the scheduler a lower bound on all of
 * them. The bound is written only by a timer that undercuts it and when it has
 * passed, so time-outs that are cancelled again touch nothing shared. */
#include "sched/timer.h"

#include "sched/monitor.h"

/* `w` is the calling worker, or NULL on the monitor. */
static void lower_bound_to(weft_scheduler *s, struct worker *w, int64_t deadline)
{
    int64_t bound;
    do {
        bound = load_relaxed(&s->next_deadline);
        if (bound <= deadline)
            return;
    } while (!compare_and_swap(&s->next_deadline, bound, deadline));
    tally_shared_write(w);
    fence_after_update(); /* pairs with the alarm's fence */
    if (w)
        wf_monitor_nudge(s, deadline);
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

void wf_timer_start(struct worker *w, struct waiter *waiter)
{
    latch_close(&w->timers.latch);
    fence_after_update(); /* pairs with the one in wf_timers_fire */
    waiter->timer_runs = true;
    set_heap(&w->timers, wf_heap_insert(w->timers.heap, &waiter->timer));
    latch_open(&w->timers.latch);
    lower_bound_to(w->scheduler, w, waiter->timer.key);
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

void wf_timers_fire(weft_scheduler *s, struct worker *w)
{
    int64_t bound = load_relaxed(&s->next_deadline);
    int64_t now = wf_now();
    if (now < bound || !compare_and_swap(&s->next_deadline, bound, WEFT_FOREVER))
        return;
    fence_after_update();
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
    lower_bound_to(s, w, earliest);
    wake_all(w, &due);
}
