#include "sched/idle.h"

#include "sched/inbox.h"
#include "sched/ready.h"

void wf_raise_hint(weft_scheduler *s, enum level level)
{
    store_relaxed(&s->hints[level], true);
    fence_full();
    wf_ring_all(s, BELL_LOOK);
}

/* The most urgent level of which any worker could find work, or LEVELS. Errs towards work. */
static enum level level_of_work(weft_scheduler *s)
{
    enum level found = LEVELS;
    for (int i = 0; i < s->worker_count && found > LEVEL_NORMAL; i++) {
        struct worker *w = &s->workers[i];
        if (wf_offers(w, LEVEL_HIGH) || wf_offers(w, LEVEL_NORMAL) || wf_polls_for_thieves(w) ||
            (!is_sharing(w) && load_relaxed(&w->level) < LEVEL_LOW))
            found = LEVEL_NORMAL;
        else if (wf_offers(w, LEVEL_LOW) || !is_sharing(w))
            found = LEVEL_LOW;
    }
    for (enum level level = 0; level < found; level++)
        if (!inbox_is_empty(&s->for_any, level))
            return level;
    return found;
}

/* ---- The sleepers: a circular list, newest first and worker 0 last. It needs the latch. ---- */

static int weight_of(const struct worker *w)
{
    return w->index == 0 ? 1 : 2;
}

static void add_sleeper(struct worker *w)
{
    weft_scheduler *s = w->scheduler;
    struct worker *first = s->idle.first_sleeper;
    w->sleep.next = first ? first : w;
    w->sleep.previous = first ? first->sleep.previous : w;
    w->sleep.next->sleep.previous = w;
    w->sleep.previous->sleep.next = w;
    if (!first || w->index != 0)
        s->idle.first_sleeper = w;
    store_relaxed(&w->sleep.asleep, 1);
    fetch_add(&s->sleepers, weight_of(w));
}

static void remove_sleeper(struct worker *w)
{
    weft_scheduler *s = w->scheduler;
    w->sleep.next->sleep.previous = w->sleep.previous;
    w->sleep.previous->sleep.next = w->sleep.next;
    if (s->idle.first_sleeper == w)
        s->idle.first_sleeper = w->sleep.next == w ? NULL : w->sleep.next;
    fetch_add(&s->sleepers, -weight_of(w));
    store_release(&w->sleep.asleep, 0);
}

void wf_idle_init(weft_scheduler *s)
{
    int share = s->worker_count / WORKERS_PER_SEARCHER;
    s->idle.search_limit = share > FEWEST_SEARCHERS ? share : FEWEST_SEARCHERS;
    s->hints[LEVEL_NORMAL] = true;
    s->workers[0].sleep.vacant = true;
    add_sleeper(&s->workers[0]);
}

/* ---- Searchers ---- */

/* Makes `w` a searcher if there are fewer than `limit`. */
static bool enlist(struct worker *w, int limit)
{
    struct idle *idle = &w->scheduler->idle;
    int count;
    do {
        count = load_relaxed(&idle->searchers);
        if (count >= limit)
            return false;
    } while (!compare_and_swap(&idle->searchers, count, count + 1));
    for (int peak; (peak = load_relaxed(&idle->peak_searchers)) <= count;)
        (void)compare_and_swap(&idle->peak_searchers, peak, count + 1);
    w->sleep.searching = true;
    return true;
}

/* Returns whether `w` was the last searcher. */
static bool discharge(struct worker *w)
{
    if (!w->sleep.searching)
        return false;
    w->sleep.searching = false;
    return fetch_add(&w->scheduler->idle.searchers, -1) == 1;
}

bool wf_idle_begin_search(struct worker *w)
{
    if (!w->sleep.searching && enlist(w, w->scheduler->idle.search_limit))
        tally_shared_write(w);
    return w->sleep.searching;
}

/* ---- Waking ---- */

/* Opens the latch before the system call. */
static void rouse_and_open(struct worker *w)
{
    bool vacant = w->sleep.vacant;
    w->sleep.roused = true;
    remove_sleeper(w);
    latch_open(&w->scheduler->idle.latch);
    tally_shared_write(current_worker());
    if (vacant)
        wf_seat_summon(&w->scheduler->seat);
    else
        wf_futex_wake(&w->sleep.asleep);
}

/* Returns whether anyone searches now. */
static bool add_searcher(weft_scheduler *s, enum level level, int limit)
{
    while (load_relaxed(&s->idle.searchers) < limit) {
        if (!has_sleepers(s, level))
            return false;
        latch_close(&s->idle.latch);
        struct worker *w = s->idle.first_sleeper;
        if (w && !shuns(w, level) && enlist(w, limit)) {
            rouse_and_open(w);
            break;
        }
        latch_open(&s->idle.latch);
    }
    return true;
}

bool wf_idle_summon(weft_scheduler *s, enum level level)
{
    return add_searcher(s, level, 1);
}

void wf_idle_wake(struct worker *w, bool even_if_vacant)
{
    struct idle *idle = &w->scheduler->idle;
    if (!load_relaxed(&w->sleep.asleep))
        return;
    latch_close(&idle->latch);
    if (load_relaxed(&w->sleep.asleep) && (even_if_vacant || !w->sleep.vacant)) {
        (void)enlist(w, 1); /* it may owe the last searcher's look */
        rouse_and_open(w);
    } else {
        latch_open(&idle->latch);
    }
}

void wf_idle_wake_all(weft_scheduler *s)
{
    fence_full();
    for (int i = 0; i < s->worker_count; i++)
        wf_idle_wake(&s->workers[i], false);
}

void wf_dismiss(struct worker *w)
{
    store_relaxed(&w->sleep.dismissed, true);
    fence_full();
    wf_ring(w, BELL_LOOK);
    wf_idle_wake(w, false);
}

/* Publishers and posters have relied on a searcher, and there is none now. */
static void hand_over(weft_scheduler *s, int wakes)
{
    enum level level = load_relaxed(&s->sleepers) ? level_of_work(s) : LEVELS;
    bool covered = level < LEVELS && wf_idle_summon(s, level);
    while (covered && wakes-- > 0)
        (void)add_searcher(s, level, s->idle.search_limit);
    for (level = 0; level < LEVELS && !covered; level++)
        if (!inbox_is_empty(&s->for_any, level)) {
            wf_ring_all(s, BELL_LOOK);
            return;
        }
}

/* Each worker that is roused and finds work rouses more, so the wake-ups form a tree. */
void wf_idle_end_search(struct worker *w)
{
    weft_scheduler *s = w->scheduler;
    bool roused = w->sleep.roused;
    w->sleep.roused = false;
    tally_add(&w->tally.shared_writes, w->sleep.searching);
    bool last = discharge(w);
    if (!last && !roused)
        return;
    fence_full(); /* the hand-over fence */
    if (has_sleepers(s, w->level))
        wf_share(w);
    hand_over(s, !roused ? 0 : last ? 1 : 2);
}

/* ---- Going to sleep ---- */

/* With the latch, while all workers sleep: so their tallies are exact. */
static bool no_job_is_left(weft_scheduler *s)
{
    uint64_t waiting = 0;
    for (int i = 0; i < s->worker_count; i++) {
        const struct tally *tally = &s->workers[i].tally;
        waiting += tally_read(&tally->suspensions) - tally_read(&tally->resumptions) +
                   tally_read(&tally->deferred) - tally_read(&tally->deferred_started);
    }
    for (enum level level = 0; level < LEVELS; level++)
        if (!inbox_is_empty(&s->for_main, level))
            return false;
    return waiting == 0 && level_of_work(s) == LEVELS;
}

/* Lists `w` as asleep. Returns false if it must not sleep yet. */
static bool announce_sleep(struct worker *w, bool vacant)
{
    weft_scheduler *s = w->scheduler;
    wf_share(w);
    tally_shared_write(w);
    latch_close(&s->idle.latch);
    w->sleep.vacant = vacant;
    w->sleep.roused = false;
    add_sleeper(w);
    (void)discharge(w);
    fence_after_update(); /* the sleeper's fence */
    bool ends = s->draining && s->sleepers == 2 * s->worker_count - 1 && no_job_is_left(s);
    /* The monitor may have been carrying a job from a ring to the inbox. */
    bool unsure = ends && load_acquire(&s->monitor.relieving);
    ends = ends && !unsure && no_job_is_left(s);
    latch_open(&s->idle.latch);
    for (int i = 0; ends && i < s->worker_count; i++)
        wf_dismiss(&s->workers[i]);
    return !unsure;
}

static void withdraw(struct worker *w)
{
    struct idle *idle = &w->scheduler->idle;
    if (!w->sleep.vacant && !load_acquire(&w->sleep.asleep))
        return;
    latch_close(&idle->latch);
    if (load_relaxed(&w->sleep.asleep)) {
        (void)enlist(w, 1);
        remove_sleeper(w);
    }
    w->sleep.vacant = false;
    latch_open(&idle->latch);
}

/* Whether some sleeper could run what this worker may be hiding. */
static bool hides_from_sleepers(struct worker *victim)
{
    return has_sleepers(victim->scheduler, load_relaxed(&victim->level));
}

/* The last searcher's duty, once it is listed as asleep. Returns whether there is work for it. */
static bool last_look(struct worker *w, bool vacant)
{
    weft_scheduler *s = w->scheduler;
    if (load_relaxed(&s->idle.searchers) > 0)
        return false;
    wf_force(s, hides_from_sleepers);
    enum level level = level_of_work(s);
    if (level < LEVELS && !vacant && !shuns(w, level))
        return true;
    if (level < LEVELS)
        hand_over(s, 0);
    return false;
}

static bool has_reason_to_stay(struct worker *w)
{
    return load_relaxed(&w->sleep.dismissed) || workers_spin(w->scheduler) || wf_has_mail(w) ||
           has_duty(w, DUTY_POLLING);
}

bool wf_idle_sleep(struct worker *w, int64_t limit)
{
    bool stays = !announce_sleep(w, false) || has_reason_to_stay(w);
    w->search.sweeps = !stays && last_look(w, false);
    bool at_limit = false;
    while (!stays && !w->search.sweeps && !at_limit && load_relaxed(&w->sleep.asleep)) {
        tally_add(&w->tally.sleeps, 1);
        wf_futex_wait(&w->sleep.asleep, 1, limit);
        at_limit = load_relaxed(&w->sleep.asleep) && wf_now() >= limit;
    }
    withdraw(w);
    return !at_limit;
}

void wf_idle_vacate(struct worker *w)
{
    (void)announce_sleep(w, true);
    if (wf_has_mail(w))
        wf_idle_wake(w, true);
    (void)last_look(w, true);
}

void wf_idle_occupy(struct worker *w)
{
    withdraw(w);
}

void wf_idle_drain(weft_scheduler *s)
{
    latch_close(&s->idle.latch);
    store_relaxed(&s->draining, true);
    latch_open(&s->idle.latch);
}
