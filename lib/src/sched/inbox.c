#include "sched/inbox.h"

#include "sched/counter.h"
#include "sched/idle.h"
#include "sched/process.h"
#include "sched/share.h"

/* `first`: the inbox had nothing of this kind. Otherwise busy workers know already. */
static void announce(weft_scheduler *s, int place, enum level level, bool first)
{
    fence_full(); /* the poster's fence */
    if (place == PLACE_ANY) {
        if (!wf_idle_summon(s, level) && first)
            wf_ring_all(s, BELL_LOOK);
        return;
    }
    struct worker *target = &s->workers[place == PLACE_MAIN ? 0 : place];
    wf_ring(target, BELL_LOOK);
    wf_idle_wake(target, place != PLACE_MAIN);
}

bool wf_post_job(weft_scheduler *s, enum level level, const struct task *task, weft_counter *raise)
{
    bool for_main = task->flags & WEFT_JOB_MAIN_THREAD;
    struct queue *queue = &(for_main ? &s->for_main : &s->for_any)->jobs[level];
    latch_close(&queue->latch);
    bool first = queue->length == 0;
    struct task *copy = wf_queue_append(queue);
    if (copy) {
        *copy = *task;
        if (raise)
            counter_raise(raise, 1);
    }
    latch_open(&queue->latch);
    if (copy)
        announce(s, for_main ? PLACE_MAIN : PLACE_ANY, level, first);
    return copy != NULL;
}

void wf_post_fiber(weft_scheduler *s, struct fiber *fiber)
{
    int place = fiber->job->place;
    enum level level = fiber->level;
    struct inbox *inbox = place == PLACE_ANY    ? &s->for_any
                          : place == PLACE_MAIN ? &s->for_main
                                                : &s->workers[place].mail;
    tally_shared_write(current_worker());
    latch_close(&inbox->latch);
    bool first = list_is_empty(&inbox->woken[level]);
    list_append(&inbox->woken[level], fiber);
    latch_open(&inbox->latch);
    announce(s, place, level, first);
}

struct fiber *wf_inbox_take(struct inbox *inbox, enum level level, const void *done)
{
    if (list_is_empty(&inbox->woken[level]))
        return NULL;
    tally_shared_write(current_worker());
    latch_close(&inbox->latch);
    struct fiber *fiber = list_take(&inbox->woken[level], done);
    latch_open(&inbox->latch);
    return fiber;
}

bool wf_has_mail(const struct worker *w)
{
    for (enum level level = 0; level < LEVELS; level++)
        if (!list_is_empty(&w->mail.woken[level]) ||
            (w->is_main && !inbox_is_empty(&w->scheduler->for_main, level)))
            return true;
    return false;
}

void wf_inbox_free(struct inbox *inbox)
{
    for (enum level level = 0; level < LEVELS; level++)
        wf_queue_free(&inbox->jobs[level]);
}

void wf_visit_begin(weft_scheduler *s)
{
    if (wf_predates_fork(s))
        wf_fatal_after_fork();
    fetch_add(&s->visits_begun, 1);
}

void wf_visit_end(weft_scheduler *s)
{
    fetch_add(&s->visits_ended, 1);
}

void wf_await_visitors(weft_scheduler *s)
{
    for (unsigned steps = 0; load_acquire(&s->visits_ended) != load_acquire(&s->visits_begun);)
        wf_back_off(&steps);
}
