#include "sched/idle.h"

#include "sched/ready.h"
#include "sched/seat.h"
#include "sched/steal.h"

/* How long the last searcher sleeps before it pays for the heavy fence. */
#define NAP_NS INT64_C(1000000)

enum { MIN_SEARCH_LIMIT = 4, WORKERS_PER_SEARCHER = 8 };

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
    w->searching = true;
    return true;
}

/* Returns whether `w` was the last searcher. */
static bool discharge(struct worker *w)
{
    if (!w->searching)
        return false;
    w->searching = false;
    return fetch_add(&w->scheduler->idle.searchers, -1) == 1;
}

bool wf_idle_begin_search(struct worker *w)
{
    const struct weft_scheduler *s = w->scheduler;
    /* The count limits searchers and spares sleepers. If neither applies, save the write. */
    if (w->searching ||
        (s->worker_count <= s->idle.search_limit && load_relaxed(&s->sleepers) == 0))
        return true;
    bool enlisted = enlist(w, s->idle.search_limit);
    tally_add(&w->tally.shared_writes, enlisted);
    return enlisted;
}

void wf_idle_end_search(struct worker *w)
{
    struct weft_scheduler *s = w->scheduler;
    tally_add(&w->tally.shared_writes, w->searching);
    if (discharge(w)) {
        /* Pushers have relied on this searcher. If all others sleep, they have
         * all fenced, and a look is as good as waking one to look. */
        fence_after_update(); /* the hand-over fence */
        int sleepers = load_acquire(&s->sleepers);
        if (sleepers > 0 && (sleepers < s->worker_count - 1 || wf_work_to_steal(s)))
            wf_idle_wake_any(s);
    }
    if (attention_of(s) & ATTEND_TIMERS)
        wf_idle_cover_timers(s);
}

void wf_idle_cover_timers(struct weft_scheduler *s)
{
    fence_full(); /* the timer fence */
    if (load_relaxed(&s->sleepers) > 0 &&
        load_relaxed(&s->next_deadline) < load_relaxed(&s->idle.armed_for))
        wf_idle_wake_any(s);
}

/* ---- The sleepers: a circular list, newest first. All of this needs the latch. ---- */

static void add_sleeper(struct worker *w)
{
    struct weft_scheduler *s = w->scheduler;
    struct worker *first = s->idle.first_sleeper;
    w->next_sleeper = first ? first : w;
    w->previous_sleeper = first ? first->previous_sleeper : w;
    w->next_sleeper->previous_sleeper = w;
    w->previous_sleeper->next_sleeper = w;
    if (!first || !w->vacant)
        s->idle.first_sleeper = w;
    store_relaxed(&w->asleep, 1);
    fetch_add(&s->sleepers, 1);
}

static void remove_sleeper(struct worker *w)
{
    struct weft_scheduler *s = w->scheduler;
    w->next_sleeper->previous_sleeper = w->previous_sleeper;
    w->previous_sleeper->next_sleeper = w->next_sleeper;
    if (s->idle.first_sleeper == w)
        s->idle.first_sleeper = w->next_sleeper == w ? NULL : w->next_sleeper;
    if (s->idle.timekeeper == w) {
        s->idle.timekeeper = NULL;
        store_relaxed(&s->idle.armed_for, WEFT_FOREVER);
    }
    fetch_add(&s->sleepers, -1);
    store_release(&w->asleep, 0);
}

void wf_idle_init(struct weft_scheduler *s)
{
    int share = s->worker_count / WORKERS_PER_SEARCHER;
    s->idle.search_limit = share > MIN_SEARCH_LIMIT ? share : MIN_SEARCH_LIMIT;
    s->workers[0].vacant = true;
    add_sleeper(&s->workers[0]);
    s->idle.armed_for = WEFT_FOREVER;
    s->next_deadline = WEFT_FOREVER;
    if (s->worker_count > 1 && !wf_fence_heavy_prepare())
        s->attention |= ATTEND_FENCES;
}

/* ---- Waking ---- */

/* Opens the latch before the system call. */
static void rouse_and_open(struct worker *w)
{
    bool vacant = w->vacant;
    remove_sleeper(w);
    latch_open(&w->scheduler->idle.latch);
    tally_shared_write(current_worker());
    if (vacant)
        wf_seat_summon(&w->scheduler->seat);
    else
        wf_futex_wake(&w->asleep);
}

void wf_idle_wake_any(struct weft_scheduler *s)
{
    if (load_relaxed(&s->idle.searchers) > 0)
        return;
    latch_close(&s->idle.latch);
    struct worker *w = s->idle.first_sleeper;
    if (w && enlist(w, 1))
        rouse_and_open(w);
    else
        latch_open(&s->idle.latch);
}

static void wake(struct worker *w, bool even_if_vacant)
{
    struct idle *idle = &w->scheduler->idle;
    if (!load_relaxed(&w->asleep))
        return;
    latch_close(&idle->latch);
    if (load_relaxed(&w->asleep) && (even_if_vacant || !w->vacant)) {
        (void)enlist(w, 1); /* it may owe the last searcher's look */
        rouse_and_open(w);
    } else {
        latch_open(&idle->latch);
    }
}

void wf_idle_wake(struct worker *w, bool even_if_vacant)
{
    fence_full(); /* the mail fence */
    wake(w, even_if_vacant);
}

void wf_idle_wake_all(struct weft_scheduler *s)
{
    fence_full();
    for (int i = 0; i < s->worker_count; i++)
        wake(&s->workers[i], false);
}

/* ---- Going to sleep ---- */

static bool has_reason_to_stay(struct worker *w)
{
    return load_relaxed(&w->dismissed) || workers_spin(w->scheduler) || wf_ready_has_mail(w) ||
           ring_may_hold_tasks(&w->ends[LEVEL_NORMAL][RING_WOKEN]);
}

/* With the latch, while all workers sleep: so their tallies are exact. */
static bool no_job_is_left(struct weft_scheduler *s)
{
    uint64_t suspended = 0;
    for (int i = 0; i < s->worker_count; i++) {
        const struct tally *tally = &s->workers[i].tally;
        suspended += tally_read(&tally->suspensions) - tally_read(&tally->resumptions);
    }
    for (int level = 0; level < LEVELS; level++)
        if (!inbox_is_empty(&s->for_main, level))
            return false;
    return suspended == 0 && !wf_work_to_steal(s);
}

/* Lists `w` as asleep. Returns when it must wake for a timer. */
static int64_t announce_sleep(struct worker *w, bool vacant)
{
    struct weft_scheduler *s = w->scheduler;
    struct idle *idle = &s->idle;
    tally_shared_write(w);
    latch_close(&idle->latch);
    w->vacant = vacant;
    add_sleeper(w);
    (void)discharge(w);
    fence_after_update(); /* the sleeper's fence */

    int64_t deadline = load_relaxed(&s->next_deadline);
    bool keeps_time = !vacant && deadline < idle->armed_for;
    if (keeps_time) {
        idle->timekeeper = w;
        store_relaxed(&idle->armed_for, deadline);
    }
    bool finished = s->draining && s->sleepers == s->worker_count && no_job_is_left(s);
    latch_open(&idle->latch);
    if (finished) {
        for (int i = 0; i < s->worker_count; i++)
            store_relaxed(&s->workers[i].dismissed, true);
        wf_idle_wake_all(s);
    }
    return keeps_time ? deadline : WEFT_FOREVER;
}

static void withdraw(struct worker *w)
{
    struct idle *idle = &w->scheduler->idle;
    if (!w->vacant && !load_acquire(&w->asleep))
        return;
    latch_close(&idle->latch);
    if (load_relaxed(&w->asleep)) {
        (void)enlist(w, 1);
        remove_sleeper(w);
    }
    w->vacant = false;
    latch_open(&idle->latch);
}

/* Whether a busy worker may have pushed without seeing this sleeper, and without being seen. */
static bool pushes_may_be_hidden(const struct weft_scheduler *s)
{
    return load_acquire(&s->sleepers) < s->worker_count;
}

/* Returns false if a sandbox has come up since the start. Pushes fence from then
 * on, and those under way need one more nap. */
static bool reveal_pushes(struct weft_scheduler *s)
{
    if ((attention_of(s) & ATTEND_FENCES) || wf_fence_heavy())
        return true;
    fetch_or(&s->attention, ATTEND_FENCES);
    return false;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

bool wf_idle_sleep(struct worker *w, int64_t limit)
{
    struct weft_scheduler *s = w->scheduler;
    int64_t timer = announce_sleep(w, false);
    bool last = load_relaxed(&s->idle.searchers) == 0;
    int64_t nap_end = last && pushes_may_be_hidden(s) ? wf_now() + NAP_NS : WEFT_FOREVER;
    bool at_limit = false;
    while (!at_limit && !has_reason_to_stay(w) && !(last && wf_work_to_steal(s))) {
        tally_add(&w->tally.sleeps, 1);
        wf_futex_wait(&w->asleep, 1, earlier(earlier(timer, limit), nap_end));
        if (!load_relaxed(&w->asleep))
            break;
        int64_t now = wf_now();
        if (now >= timer)
            break;
        if (now >= nap_end)
            nap_end = reveal_pushes(s) ? WEFT_FOREVER : now + NAP_NS;
        at_limit = now >= limit;
    }
    withdraw(w);
    return !at_limit;
}

void wf_idle_vacate(struct worker *w)
{
    struct weft_scheduler *s = w->scheduler;
    (void)announce_sleep(w, true);
    if (wf_ready_has_mail(w))
        wake(w, true);
    if (load_relaxed(&s->idle.searchers) > 0)
        return;
    /* This thread cannot stay for a nap. Another sleeper takes it, or it fences at once. */
    if (wf_work_to_steal(s) ||
        (pushes_may_be_hidden(s) && (!reveal_pushes(s) || wf_work_to_steal(s))))
        wf_idle_wake_any(s);
    else
        wf_idle_cover_timers(s);
}

void wf_idle_occupy(struct worker *w)
{
    withdraw(w);
}

void wf_idle_drain(struct weft_scheduler *s)
{
    latch_close(&s->idle.latch);
    store_relaxed(&s->draining, true);
    latch_open(&s->idle.latch);
}
