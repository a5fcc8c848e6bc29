#include "sched/ready.h"

#include "os/fatal.h"
#include "sched/counter.h"
#include "sched/process.h"

#define BATCH (RING_SLOTS / 4)

void wf_ready_notify_carefully(struct weft_scheduler *s, enum level level)
{
    unsigned attention = attention_of(s);
    if (attention & (ATTEND_PRIORITIES | ATTEND_FENCES))
        fence_full(); /* the hint fence, or the pusher's fence in full */
    if ((attention & ATTEND_PRIORITIES) && !load_relaxed(&s->level_hints[level])) {
        store_relaxed(&s->level_hints[level], true);
        tally_shared_write(current_worker());
    }
    if (load_relaxed(&s->sleepers) > 0)
        wf_idle_wake_any(s);
}

void wf_ready_use_priorities(struct weft_scheduler *s)
{
    if (attention_of(s) & ATTEND_PRIORITIES)
        return;
    store_relaxed(&s->level_hints[LEVEL_NORMAL], true);
    fetch_or(&s->attention, ATTEND_PRIORITIES);
}

__attribute__((noreturn)) static void no_memory_to_queue(void)
{
    wf_fatal("out of memory for the queue of ready jobs, in weft_kick or a call that wakes a job");
}

struct task *wf_ready_make_room(struct worker *w, enum level level, enum ring_kind kind)
{
    struct ring_end *end = &w->ends[level][kind];
    struct queue *backlog = &w->shelves[level][kind].backlog;
    struct task *room = NULL;
    for (unsigned steps = 0; !(room = ring_reserve(end));) {
        int moved = 0;
        latch_close(&backlog->latch);
        for (const struct task *task;
             moved < RING_SLOTS / 2 && (task = ring_take_oldest(end, w->alone)); moved++) {
            struct task *copy = wf_queue_append(backlog);
            if (!copy)
                no_memory_to_queue();
            *copy = *task;
        }
        latch_open(&backlog->latch);
        if (moved == 0)
            wf_back_off(&steps); /* a thief is copying the oldest */
    }
    return room;
}

const struct task *wf_ready_take_batch(struct worker *w, struct queue *queue, enum queue_end end)
{
    struct task batch[BATCH];
    size_t count = wf_queue_take(queue, end, batch, BATCH);
    if (count == 0)
        return NULL;
    enum level level = batch[0].level;
    for (size_t i = count - 1; i > 0; i--) {
        *ready_reserve(w, level, RING_JOBS) = batch[i];
        ring_publish(&w->ends[level][RING_JOBS]);
    }
    if (count > 1)
        ready_notify(w->scheduler, level); /* a sleeper's last look may have missed them */
    w->taken = batch[0];
    return &w->taken;
}

bool wf_ready_post(struct weft_scheduler *s, int place, const struct task *task,
                   weft_counter *raise)
{
    struct inbox *inbox = place == PLACE_MAIN ? &s->for_main : &s->for_any;
    struct queue *queues = place >= 0                  ? s->workers[place].mail
                           : task->kind == TASK_RESUME ? inbox->woken
                                                       : inbox->jobs;
    struct queue *queue = &queues[task->level];
    latch_close(&queue->latch);
    struct task *copy = wf_queue_append(queue);
    if (copy) {
        *copy = *task;
        if (raise)
            counter_raise(raise, 1);
    }
    latch_open(&queue->latch);
    if (!copy)
        return false;

    const struct worker *caller = current_worker();
    struct worker *target = &s->workers[place < 0 ? 0 : place];
    if (place == PLACE_ANY) {
        fence_full(); /* the visitor's fence */
        ready_notify(s, task->level);
    } else if (target != caller) {
        wf_idle_wake(target, place != PLACE_MAIN);
    }
    return true;
}

void wf_ready_post_fiber(struct weft_scheduler *s, struct fiber *fiber)
{
    struct task task = {0};
    set_resume_task(&task, fiber, fiber->job->level);
    if (!wf_ready_post(s, fiber->job->place, &task, NULL))
        no_memory_to_queue();
}

bool wf_ready_has_mail(const struct worker *w)
{
    for (int level = 0; level < LEVELS; level++)
        if (!queue_is_empty(&w->mail[level]) ||
            (w->is_main && !inbox_is_empty(&w->scheduler->for_main, level)))
            return true;
    return false;
}

void wf_visit_begin(struct weft_scheduler *s)
{
    if (wf_predates_fork(s))
        wf_fatal_after_fork();
    fetch_add(&s->visitors, 1);
}

void wf_visit_end(struct weft_scheduler *s)
{
    fetch_add(&s->visitors, -1);
}
