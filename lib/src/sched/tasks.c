#include "sched/tasks.h"

#include "sched/choose.h"
#include "sched/idle.h"

void wf_tasks_init(struct worker *w)
{
    w->deque[0].task.call.done = w; /* no counter */
    w->robbed = &w->deque[1];
    w->front.top = (char *)&w->deque[1];
    w->front.end = (char *)&w->deque[DEQUE_SLOTS];
    for (int level = 0; level < LEVELS; level++)
        w->ends[level].ring = &w->tasks[level].ring;
}

void wf_tasks_free(struct worker *w)
{
    for (int level = 0; level < LEVELS; level++)
        wf_queue_free(&w->tasks[level].backlog);
}

/* ---- Rings ---- */

static NOINLINE struct task *make_room(struct worker *w, enum level level)
{
    struct ring_end *end = &w->ends[level];
    struct queue *backlog = &w->tasks[level].backlog;
    struct task *room = NULL;
    for (unsigned steps = 0; !(room = ring_reserve(end));) {
        int moved = 0;
        latch_close(&backlog->latch);
        for (const struct task *task; moved < RING_SLOTS / 2 && (task = ring_take_oldest(end));
             moved++)
            *wf_queue_append_or_abort(backlog) = *task;
        latch_open(&backlog->latch);
        if (moved == 0)
            wf_back_off(&steps); /* a thief is copying the oldest */
    }
    return room;
}

/* Copies word by word, as the task was written: a wider load would wait for those stores. */
static ALWAYS_INLINE void copy_as_public(struct task *to, const struct task *from)
{
    char *done = from->call.done;
    to->call.fn = from->call.fn;
    fence_light();
    to->call.arg = from->call.arg;
    if ((uintptr_t)done & 1) {
        weft_counter *counter = (weft_counter *)(void *)(done - 1);
        *counter = (weft_counter){.changes_ = 1};
        to->call.done = counter;
        to->name = "weft_join";
        to->flags = WEFT_JOB_KEEP;
        return;
    }
    to->call.done = done;
    to->name = from->name;
    to->flags = from->flags;
    if (from->flags & TASK_RANGE) {
        to->begin = from->begin;
        to->batch = from->batch;
        to->batch_shift = from->batch_shift;
        to->halvings = 0;
        fence_light();
        to->end = from->end;
    }
}

/* A range goes as its upper half, the upper half of the rest, and so on down to one batch.
 * So a thief takes the largest piece, and the owner goes on in order. */
static ALWAYS_INLINE void add_to_ring(struct worker *w, enum level level, const struct task *task)
{
    bool is_range = !((uintptr_t)task->call.done & 1) && (task->flags & TASK_RANGE);
    size_t end = is_range ? task->end : 0;
    size_t batch = is_range ? task_batch(task) : 0;
    size_t batches = !is_range    ? 1
                     : batch == 1 ? end - task->begin
                                  : (end - task->begin - 1) / batch + 1;
    do {
        struct task *piece = ring_reserve(&w->ends[level]);
        piece = likely(piece) ? piece : make_room(w, level);
        copy_as_public(piece, task);
        piece->epoch = w->fairness.epoch;
        batches = batches == 1 ? 0 : (batches - 1) / 2 + (batches == 2);
        if (is_range) {
            piece->end = end;
            piece->begin = end = task->begin + batches * batch;
        }
        ring_publish(&w->ends[level]);
    } while (batches > 0);
}

size_t wf_deal_parts(struct worker *w, const struct task *range)
{
    const struct task whole = *range; /* it may lie in the ring or the deque */
    publish(w);                       /* the ring keeps the order of pushes */
    size_t end = whole.end, batch = task_batch(&whole);
    size_t batches = batch == 1 ? end - whole.begin : (end - whole.begin - 1) / batch + 1;
    for (unsigned halvings = whole.halvings - 1; halvings > 0 && batches > 1; halvings--) {
        struct task *part = ring_reserve(&w->ends[w->level]);
        part = likely(part) ? part : make_room(w, w->level);
        batches -= batches / 2;
        *part = whole;
        part->end = end;
        part->begin = end = whole.begin + batches * batch;
        part->halvings = (uint8_t)halvings;
        part->epoch = w->fairness.epoch;
        ring_publish(&w->ends[w->level]);
    }
    /* A private worker need tell nobody: no worker sleeps that has not forced it first. */
    fence_light();
    if (load_relaxed(&w->front.bell))
        wf_answer_bell(w);
    if (has_duty(w, DUTY_SHARING))
        notify(w->scheduler, w->level);
    return end;
}

/* ---- The deque ---- */

void wf_move_deque_to_ring(struct worker *w)
{
    for (const struct slot *slot = w->robbed, *top = deque_top(w); slot < top; slot++)
        add_to_ring(w, w->level, &slot->task);
    w->robbed = &w->deque[1];
    store_relaxed(&w->front.top, (char *)&w->deque[1]);
}

void wf_rob_deque(struct worker *victim)
{
    struct queue *backlog = &victim->tasks[victim->level].backlog;
    const struct slot *top = (struct slot *)(void *)load_acquire(&victim->front.top);
    latch_close(&backlog->latch);
    for (; victim->robbed < top; victim->robbed++) {
        struct task *copy = wf_queue_append_or_abort(backlog);
        copy_as_public(copy, &victim->robbed->task);
        copy->epoch = 0;
    }
    latch_open(&backlog->latch);
}

void wf_publish(struct worker *w)
{
    if (has_duty(w, DUTY_SHARING)) {
        wf_move_deque_to_ring(w);
        notify(w->scheduler, w->level);
        lease_step(w);
        return;
    }
    bool asked = own_state_enter(w);
    if (!asked)
        wf_move_deque_to_ring(w);
    own_state_leave(w, asked);
    if (asked)
        wf_share(w);
}

void weft_pushed_(weft_worker_ *front)
{
    struct worker *w = (struct worker *)front;
    const weft_call_ *pushed = &deque_top(w)[-1].task.call;
    if (unlikely(load_relaxed(&wf_tracer)) && (uintptr_t)pushed->done & 1) /* a fork */
        note(EVENT_GIVE, SUBJECT(pushed->fn, pushed->arg), 1);
    if (load_relaxed(&front->bell))
        wf_answer_bell(w);
    if (has_duty(w, DUTY_SHARING) || (char *)deque_top(w) > front->end)
        publish(w);
}

/* ---- Adding and taking ---- */

void wf_push(struct worker *w, enum level level, const struct task *task)
{
    if (level == w->level) {
        struct slot *top = deque_top(w);
        top->task = *task;
        deque_push(w, top);
        return;
    }
    wf_share(w);
    add_to_ring(w, level, task);
    notify(w->scheduler, level);
    if (level < w->level)
        set_duty(w, DUTY_LOOK, true);
}

void wf_push_to_backlog(struct worker *w, const weft_job *jobs, size_t count, weft_counter *done)
{
    struct queue *backlog = &w->tasks[w->level].backlog;
    latch_close(&backlog->latch);
    for (size_t i = 0; i < count; i++) {
        struct task *task = wf_queue_append_or_abort(backlog);
        task_set_job(task, &jobs[i], done);
        task->epoch = w->fairness.epoch;
    }
    latch_open(&backlog->latch);
    notify(w->scheduler, w->level);
}

bool wf_take_batch(struct worker *w, enum level level, struct queue *queue, enum queue_end end,
                   const void *done, size_t most)
{
    struct task batch[QUEUE_BATCH];
    size_t count = wf_queue_take(queue, end, done, batch, most < QUEUE_BATCH ? most : QUEUE_BATCH);
    if (queue == &w->scheduler->for_any.jobs[level])
        tally_shared_write(w);
    if (count == 0)
        return false;
    set_level(w, level);
    while (--count > 0)
        wf_push(w, level, &batch[count]);
    w->taken = batch[0];
    return true;
}
