#include "sched/share.h"

#include "base/fence.h"
#include "sched/idle.h"
#include "sched/ready.h"
#include "sched/tasks.h"

void wf_ring(struct worker *w, enum bell why)
{
    if (!(load_relaxed(&w->front.bell) & why))
        fetch_or(&w->front.bell, why);
}

void wf_ring_all(weft_scheduler *s, enum bell why)
{
    tally_shared_write(current_worker());
    for (int i = 0; i < s->worker_count; i++)
        wf_ring(&s->workers[i], why);
}

/* ---- The owner ---- */

static void set_mode(struct worker *w, enum mode mode)
{
    latch_close(&w->ready.latch);
    store_release(&w->mode, mode);
    latch_open(&w->ready.latch);
    set_duty(w, DUTY_SHARING, mode == MODE_SHARING);
}

void wf_share(struct worker *w)
{
    w->lease.steps = LEASE_STEPS;
    if (has_duty(w, DUTY_SHARING)) {
        publish(w);
        return;
    }
    set_mode(w, MODE_SHARING);
    wf_move_deque_to_ring(w);
    if (wf_offers(w, w->level) || has_duty(w, DUTY_POLLING))
        notify(w->scheduler, w->level);
    w->lease.began = wf_now();
}

/* Others judge what a private worker may hide by its level, so it hides nothing more urgent. */
static bool sharing_is_needed(const struct worker *w)
{
    for (enum level above = 0; above < w->level; above++)
        for (enum list_kind kind = 0; kind < LIST_KINDS; kind++)
            if (!list_is_empty(&w->ready.lists[above][kind]))
                return true;
    return has_sleepers(w->scheduler, w->level) || !wf_has_heavy_fence();
}

void wf_lease_expired(struct worker *w)
{
    struct lease *lease = &w->lease;
    lease->steps = LEASE_STEPS;
    if (!has_duty(w, DUTY_SHARING) || sharing_is_needed(w))
        return;
    int64_t now = wf_now();
    bool robbed = load_relaxed(&lease->was_robbed);
    bool pays = robbed || now - lease->began > (int64_t)LEASE_STEPS * SLOW_STEP_NS;
    lease->began = now;
    if (robbed)
        store_relaxed(&lease->was_robbed, false);
    if (robbed && has_duty(w, DUTY_POLLING))
        lease->steps = POLLING_LEASE_STEPS;
    if (pays)
        return;
    set_mode(w, MODE_PRIVATE);
    fence_full(); /* pairs with the sleeper's fence */
    if (has_sleepers(w->scheduler, w->level))
        wf_share(w);
}

/* ---- Thieves ---- */

void wf_ask(struct worker *victim)
{
    if (load_relaxed(&victim->mode) == MODE_PRIVATE &&
        compare_and_swap(&victim->mode, MODE_PRIVATE, MODE_ASKED))
        wf_ring(victim, BELL_ASKED);
}

static bool begin_forcing(struct worker *victim)
{
    latch_close(&victim->ready.latch);
    bool begun = !is_sharing(victim);
    if (begun) {
        store_relaxed(&victim->mode, MODE_FORCED);
        wf_ring(victim, BELL_ASKED);
    }
    latch_open(&victim->ready.latch);
    return begun;
}

/* The victim will see its bell before it touches its private state again, unless it is there now.
 * If it has answered meanwhile, its mode has changed. */
static void finish_forcing(struct worker *victim)
{
    for (unsigned steps = 0;
         load_acquire(&victim->inside) && load_relaxed(&victim->mode) == MODE_FORCED;)
        wf_back_off(&steps);
    latch_close(&victim->ready.latch);
    bool forced = load_relaxed(&victim->mode) == MODE_FORCED;
    enum level level = forced ? victim->level : LEVELS;
    if (forced) {
        wf_rob_deque(victim);
        store_release(&victim->mode, MODE_SHARING);
    }
    latch_open(&victim->ready.latch);
    if (forced && (wf_offers(victim, level) || wf_polls_for_thieves(victim)))
        notify(victim->scheduler, level);
}

void wf_force(weft_scheduler *s, bool (*needed)(struct worker *victim))
{
    int first = 0;
    while (first < s->worker_count &&
           (is_sharing(&s->workers[first]) || !needed(&s->workers[first])))
        first++;
    if (first == s->worker_count)
        return;
    wf_lock(&s->forcing);
    bool begun = false;
    for (int i = first; i < s->worker_count; i++)
        begun |=
            !is_sharing(&s->workers[i]) && needed(&s->workers[i]) && begin_forcing(&s->workers[i]);
    if (begun)
        wf_fence_all();
    for (int i = first; begun && i < s->worker_count; i++)
        if (load_relaxed(&s->workers[i].mode) == MODE_FORCED)
            finish_forcing(&s->workers[i]);
    wf_unlock(&s->forcing);
}
