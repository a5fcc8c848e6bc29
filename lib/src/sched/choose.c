#include "sched/choose.h"

#include "sched/inbox.h"
#include "sched/job.h"
#include "sched/monitor.h"
#include "sched/process.h"
#include "sched/steal.h"

void wf_change_level(struct worker *w, enum level level)
{
    wf_share(w);
    store_relaxed(&w->level, (uint8_t)level);
    set_duty(w, DUTY_WOKEN, !list_is_empty(&w->ready.lists[level][LIST_WOKEN]));
    wf_evict(w, w->ready.tail);
}

/* ---- Newcomers ----
 *
 * A job that starts ahead of work in progress ties up a stack, so a worker admits one at a time.
 * The next may come when that one ends, or waits for something other than its own jobs, or has
 * lasted a tick for each job that is paused here.
 */

static bool admits_newcomer(const struct worker *w)
{
    return !w->fairness.newcomer_is_next && !load_relaxed(&w->fairness.newcomer);
}

static void admit_next_newcomer(struct worker *w)
{
    store_relaxed(&w->fairness.newcomer, NULL);
    set_duty(w, DUTY_LOOK, true);
}

struct worker *wf_run_newcomer(struct worker *w, const struct task *task)
{
    struct fairness *fairness = &w->fairness;
    struct fiber *fiber = w->fiber;
    bool alone = !fairness->came_in_batch;
    fairness->newcomer_is_next = false;
    const struct task copy = *task; /* its slot may be the next to be filled */
    publish(w);                     /* or what an earlier job left would count as this one's */
    fairness->ring_mark = w->ends[w->level].next;
    fairness->newcomer_ticks = 0;
    store_relaxed(&fairness->newcomer, fiber);
    struct worker *ends_on = wf_run(w, &copy);
    if (!alone || load_relaxed(&fairness->newcomer) != fiber)
        return ends_on;
    if (ends_on == w) {
        admit_next_newcomer(w);
    } else {
        store_relaxed(&fairness->newcomer, NULL);
        fence_full();
        wf_ring(w, BELL_LOOK);
    }
    return ends_on;
}

void wf_newcomer_parks(struct worker *w)
{
    if (w->ends[w->level].next <= w->fairness.ring_mark)
        admit_next_newcomer(w);
}

/* ---- The bell ---- */

static void answer_tick(struct worker *w)
{
    struct fairness *fairness = &w->fairness;
    fairness->epoch++;
    fairness->choices_to_turn = 0;
    if (++fairness->newcomer_ticks >= load_relaxed(&w->ready.lists[w->level][LIST_PAUSED].length))
        admit_next_newcomer(w);
    wf_evict(w, fairness->poll_mark); /* polling pays only for short waits */
    fairness->poll_mark = w->ready.tail;
    wf_monitor_keep_ticking(w->scheduler);
}

void wf_answer_bell(struct worker *w)
{
    unsigned bell = exchange(&w->front.bell, 0);
    fence_after_update(); /* pairs with the one before a ring */
    /* At a tick too, so that workers on less urgent work hear of what is private here. */
    if (bell & (BELL_ASKED | BELL_TICK))
        wf_share(w);
    if (bell & (BELL_LOOK | BELL_TICK))
        set_duty(w, DUTY_LOOK, true);
    if (bell & BELL_TICK)
        answer_tick(w);
}

/* ---- The sources of one level ---- */

/* One try at a level. Where `done` is set, only work that counts on it or is tied here will do. */
struct pass {
    struct worker *w;
    enum level level;
    const void *done;
    bool interrupts; /* a job of this level would go on otherwise */
};

static struct choice as_task(struct worker *w, enum level level, const struct task *task)
{
    if (!task)
        return NO_CHOICE;
    if (task != &w->taken)
        w->taken = *task;
    set_level(w, level);
    return (struct choice){.task = &w->taken};
}

static struct choice as_fiber(struct worker *w, struct fiber *fiber)
{
    if (fiber)
        set_level(w, fiber->level);
    return (struct choice){.fiber = fiber};
}

static struct choice as_newcomer(const struct pass *p, struct choice choice, bool in_batch)
{
    if (choice.task) {
        p->w->fairness.newcomer_is_next = true;
        p->w->fairness.came_in_batch = in_batch;
    }
    return choice;
}

static struct choice take_listed(const struct pass *p, enum list_kind kind)
{
    return as_fiber(p->w, wf_take_ready(p->w, p->level, kind, p->done));
}

static struct fiber *take_posted(const struct pass *p)
{
    weft_scheduler *s = p->w->scheduler;
    struct fiber *fiber = wf_inbox_take(&p->w->mail, p->level, NULL);
    if (!fiber && p->w->is_main)
        fiber = wf_inbox_take(&s->for_main, p->level, NULL);
    return fiber ? fiber : wf_inbox_take(&s->for_any, p->level, p->done);
}

/* Those that were woken here and elsewhere take turns. */
static struct choice take_woken(const struct pass *p)
{
    bool posted_first = p->w->fairness.posted_first = !p->w->fairness.posted_first;
    struct fiber *fiber = posted_first ? take_posted(p) : NULL;
    if (!fiber)
        fiber = wf_take_ready(p->w, p->level, LIST_WOKEN, p->done);
    return as_fiber(p->w, fiber || posted_first ? fiber : take_posted(p));
}

static struct choice take_from_queue(const struct pass *p, struct queue *queue, enum queue_end end,
                                     const void *done, size_t most)
{
    return most > 0 && wf_take_batch(p->w, p->level, queue, end, done, done ? 1 : most)
               ? (struct choice){.task = &p->w->taken}
               : NO_CHOICE;
}

/* Only a long backlog is taken in batches, for the rest of a batch waits behind its first job. */
static struct choice take_submitted(const struct pass *p, bool in_batches)
{
    weft_scheduler *s = p->w->scheduler;
    struct queue *for_main = &s->for_main.jobs[p->level];
    struct choice choice =
        take_from_queue(p, for_main, QUEUE_OLDEST, NULL, p->w->is_main && queue_length(for_main));
    if (choice.task)
        return choice;
    size_t length = queue_length(&s->for_any.jobs[p->level]);
    size_t share = in_batches ? length / (BATCHES_PER_WORKER * (size_t)s->worker_count) : 0;
    choice = take_from_queue(p, &s->for_any.jobs[p->level], QUEUE_OLDEST, p->done,
                             share > 1 ? share : length > 0);
    return share > 1 ? as_newcomer(p, choice, true) : choice;
}

static struct choice take_newcomer(const struct pass *p)
{
    return admits_newcomer(p->w) ? as_newcomer(p, take_submitted(p, false), false) : NO_CHOICE;
}

static struct choice take_own_task(const struct pass *p)
{
    struct worker *w = p->w;
    struct queue *backlog = &w->tasks[p->level].backlog;
    const struct task *task = p->level == w->level ? take_newest(w, p->done)
                                                   : ring_take_newest(&w->ends[p->level], p->done);
    return task ? as_task(w, p->level, task)
                : take_from_queue(p, backlog, QUEUE_NEWEST, p->done,
                                  (queue_length(backlog) + 1) / 2);
}

static bool is_overdue(const struct worker *w, const struct task *task)
{
    return task && (uint8_t)(w->fairness.epoch - task->epoch) >= OVERDUE_TICKS;
}

/* Newest first never reaches a job under others that keep coming. */
static struct choice take_overdue(const struct pass *p)
{
    struct worker *w = p->w;
    struct queue *backlog = &w->tasks[p->level].backlog;
    struct choice choice = NO_CHOICE;
    struct task oldest;
    if (!admits_newcomer(w) || p->done)
        return choice;
    if (queue_length(backlog) > 0 && wf_queue_peek(backlog, &oldest))
        choice = take_from_queue(p, backlog, QUEUE_OLDEST, NULL, is_overdue(w, &oldest));
    else if (is_overdue(w, ring_oldest(&w->ends[p->level])))
        choice = as_task(w, p->level, ring_take_oldest(&w->ends[p->level]));
    return as_newcomer(p, choice, false);
}

/* A job that has only just yielded wants the others to run, so it lets one turn pass. */
static struct choice take_long_yielded(const struct pass *p)
{
    const struct fiber *first = load_relaxed(&p->w->ready.lists[p->level][LIST_YIELDED].first);
    const struct fiber **seen = &p->w->fairness.yielded_at_last_turn[p->level];
    bool waited = first == *seen;
    *seen = waited ? NULL : first;
    return waited ? take_listed(p, LIST_YIELDED) : NO_CHOICE;
}

/* The sources that woken fibers and new jobs could shut out, each in its turn. */
static struct choice take_out_of_turn(const struct pass *p)
{
    enum { TURN_OF_PAUSED, TURN_OF_OVERDUE, TURN_OF_NEWEST, TURN_OF_YIELDED, TURNS };
    struct choice choice = NO_CHOICE;
    for (int tried = 0; tried < TURNS && !is_chosen(choice); tried++) {
        int turn = p->w->fairness.next_turn++ % TURNS;
        if (turn == TURN_OF_PAUSED)
            choice = take_listed(p, LIST_PAUSED);
        else if (turn == TURN_OF_YIELDED)
            choice = take_long_yielded(p);
        else if (turn == TURN_OF_OVERDUE)
            choice = take_overdue(p);
        else if (!p->interrupts)
            choice = take_own_task(p);
    }
    return choice;
}

/* Woken fibers and newcomers each get every other choice at least, if they have a use for it. */
static struct choice take_in_order(const struct pass *p, bool out_of_turn)
{
    struct fairness *fairness = &p->w->fairness;
    enum source *last = &fairness->last_source[p->level];
    struct choice choice = NO_CHOICE;
    bool woken_first = *last != SOURCE_WOKEN;
    if (woken_first && is_chosen(choice = take_woken(p))) {
        *last = SOURCE_WOKEN;
        return choice;
    }
    if ((p->interrupts || *last != SOURCE_NEWCOMER) && !(out_of_turn && fairness->turn_was_put_off))
        choice = take_newcomer(p);
    fairness->turn_was_put_off = out_of_turn && is_chosen(choice);
    if (!is_chosen(choice) && out_of_turn) {
        fairness->choices_to_turn = CHOICES_PER_TURN;
        choice = take_out_of_turn(p);
    }
    *last = fairness->newcomer_is_next ? SOURCE_NEWCOMER : SOURCE_OTHER;
    if (!is_chosen(choice) && !woken_first && is_chosen(choice = take_woken(p)))
        *last = SOURCE_WOKEN;
    if (is_chosen(choice) || p->interrupts)
        return choice;
    if (!is_chosen(choice = take_listed(p, LIST_PAUSED)) && !is_chosen(choice = take_own_task(p)) &&
        !is_chosen(choice = take_submitted(p, true)))
        choice = take_listed(p, LIST_YIELDED);
    return choice;
}

/* ---- All levels ---- */

static bool posts_wait(const struct worker *w, enum level level, bool jobs_too)
{
    const weft_scheduler *s = w->scheduler;
    const struct inbox *inboxes[] = {&w->mail, w->is_main ? &s->for_main : NULL,
                                     shuns(w, level) ? NULL : &s->for_any};
    for (size_t i = 0; i < sizeof inboxes / sizeof *inboxes; i++)
        if (inboxes[i] && (!list_is_empty(&inboxes[i]->woken[level]) ||
                           (jobs_too && i > 0 && queue_length(&inboxes[i]->jobs[level]))))
            return true;
    return false;
}

static bool may_have_work(const struct worker *w, enum level level)
{
    for (enum list_kind kind = 0; kind < LIST_KINDS; kind++)
        if (!list_is_empty(&w->ready.lists[level][kind]))
            return true;
    return (level == w->level && !deque_is_empty(w)) || ring_may_hold_tasks(&w->ends[level]) ||
           queue_length(&w->tasks[level].backlog) || posts_wait(w, level, true) ||
           !inbox_is_empty(&w->scheduler->for_any, level);
}

/* Whether the next boundary must choose carefully too. */
static bool must_look_again(const struct worker *w)
{
    const weft_scheduler *s = w->scheduler;
    for (enum level above = 0; above < w->level; above++)
        if (load_relaxed(&s->hints[above]) || may_have_work(w, above))
            return true;
    return load_relaxed(&s->observed) || posts_wait(w, w->level, admits_newcomer(w));
}

static const void *joined_by_root(const weft_scheduler *s)
{
    const void *done = load_relaxed(&s->root.joins);
    return done ? done : s; /* nothing counts on that */
}

static struct choice choose_down_to(struct worker *w, enum level lowest, bool interrupts)
{
    weft_scheduler *s = w->scheduler;
    struct fairness *fairness = &w->fairness;
    if (load_relaxed(&w->front.bell))
        wf_answer_bell(w);
    if (s->forked)
        wf_fatal_after_fork();
    if (load_relaxed(&w->sleep.dismissed))
        return NO_CHOICE;
    bool out_of_turn = --fairness->choices_to_turn <= 0;

    struct choice choice = NO_CHOICE;
    for (enum level level = 0; level <= lowest && !is_chosen(choice); level++) {
        if (level == LEVEL_NORMAL || may_have_work(w, level)) {
            struct pass pass = {w, level, shuns(w, level) ? joined_by_root(s) : NULL,
                                interrupts && level == lowest};
            choice = take_in_order(&pass, out_of_turn);
        }
        if (!is_chosen(choice) && level < lowest && load_relaxed(&s->hints[level]) &&
            (level == LEVEL_HIGH || interrupts || may_have_work(w, LEVEL_LOW)))
            choice = wf_steal_by_hint(w, level);
    }
    /* Polling slows all else that the worker does. */
    if (has_duty(w, DUTY_POLLING) && (interrupts || (out_of_turn && is_chosen(choice))) &&
        ++fairness->vain_polls > VAIN_POLLS)
        wf_evict(w, w->ready.tail);
    if (fairness->choices_to_turn < 0)
        fairness->choices_to_turn = 0; /* the turn is still owed */
    if (!is_chosen(choice) && !interrupts && load_relaxed(&fairness->newcomer))
        store_relaxed(&fairness->newcomer, NULL); /* nothing here would be buried */
    set_duty(w, DUTY_WOKEN, !list_is_empty(&w->ready.lists[w->level][LIST_WOKEN]));
    set_duty(w, DUTY_LOOK, must_look_again(w));
    return choice;
}

enum other_work wf_other_work(struct worker *w)
{
    if (!w->has_peers || weft_is_wanted_(&w->front) ||
        !list_is_empty(&w->ready.lists[w->level][LIST_PAUSED]) ||
        !list_is_empty(&w->ready.lists[w->level][LIST_YIELDED]) ||
        (has_duty(w, DUTY_POLLING) && wf_some_poll_is_over(w)))
        return OTHER_WORK_FIBER;
    if (w->scheduler->placement.crowded)
        return OTHER_WORK_THREAD;
    return has_own_work(w) ? OTHER_WORK_JOB : OTHER_WORK_NONE;
}

struct choice wf_choose_carefully(struct worker *w, enum level lowest)
{
    return choose_down_to(w, lowest, false);
}

struct choice wf_choose_interruption(struct worker *w)
{
    w->fairness.choices_to_turn += w->fairness.choices_to_turn > 0; /* only a tick gives a turn */
    return choose_down_to(w, w->level, true);
}
