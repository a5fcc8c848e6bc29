/* A searcher takes cache lines from busy workers and time from other threads, so it learns:
 *
 * Spin: how long it searches. A spin that a long sleep follows was wasted.
 *
 * Restraint: how many polls pass before it steals at all. A job that ends sooner than a steal is
 * better left to an owner that is working through its jobs.
 *
 * Hunger: the polls that it has made beyond an allowance for each task. Short waits that keep
 * coming mean that fibers are badly spread, so it then takes one as it would in a long wait. The
 * allowance follows from how long its steals take, so between far cores fibers move less.
 */
#include "sched/search.h"

#include "sched/choose.h"
#include "sched/idle.h"
#include "sched/steal.h"
#include "sched/timer.h"

void wf_search_init(struct worker *w)
{
    struct search *search = &w->search;
    search->random = (uint32_t)w->index * 2654435761U;
    search->hunger_limit = LEAST_HUNGER;
    search->near_count =
        wf_placement_near(&w->scheduler->placement, w->index, search->near, NEAR_VICTIMS);
}

void wf_search_learn(struct worker *w, int64_t slept_ns)
{
    struct search *search = &w->search;
    search->restraint = 0;
    search->spin_ns = slept_ns < 2 * (int64_t)SPIN_NS
                          ? SPIN_NS
                          : SHORTEST_SPIN_NS + (search->spin_ns - SHORTEST_SPIN_NS) / 4;
}

/* Judges the last steal, now that its work has run out. */
static void learn_restraint(struct search *search)
{
    bool wasteful = false;
    if (search->stole_at && wf_now() - search->stole_at < STEAL_NS) {
        uint64_t jobs = tally_read(&search->victim->tally.jobs);
        wasteful = jobs - search->victim_jobs >= JOBS_OF_A_BUSY_OWNER;
        search->victim_jobs = jobs;
    }
    search->restraint = wasteful ? (2 * search->restraint + 1) & MOST_RESTRAINT : 0;
    search->stole_at = 0;
}

static void digest(struct worker *w)
{
    struct search *search = &w->search;
    uint64_t progress = w->tally.jobs + w->tally.resumptions + search->waits_ended;
    uint64_t allowance =
        (progress - search->progress) * (uint64_t)(search->move_ns / MOVE_NS_PER_POLL);
    search->hunger = allowance < (uint64_t)search->hunger ? search->hunger - (int)allowance : 0;
    search->progress = progress;
}

/* Hunger that finds no fiber to take goes away, and takes twice as long to come back. */
static bool is_hungry(struct search *search)
{
    if (search->hunger < search->hunger_limit + 2 * BRIEF_POLLS)
        search->hunger++;
    if (search->hunger <= search->hunger_limit)
        return false;
    if (++search->vain_looks > HUNGRY_LOOKS) {
        search->hunger = search->vain_looks = 0;
        search->hunger_limit *= search->hunger_limit < MOST_HUNGER ? 2 : 1;
    }
    return true;
}

static struct choice steal_and_learn(struct worker *w, struct worker *victim, enum reach reach)
{
    struct search *search = &w->search;
    bool timed = w->tally.steals % STEALS_PER_TIMING == 1;
    int64_t began = timed && reach >= REACH_FIBERS ? wf_now() : 0;
    struct choice choice = wf_steal(w, victim, LEVEL_LOW, reach);
    if (choice.task && (timed || search->restraint > 0))
        search->stole_at = wf_now();
    if (!choice.fiber)
        return choice;
    int64_t took = began ? wf_now() - began : INT64_MAX;
    if (took < SLOW_STEP_NS) /* and so not interrupted */
        search->move_ns += (took - search->move_ns) / 2;
    search->vain_looks = 0;
    search->hunger_limit = LEAST_HUNGER;
    return choice;
}

struct choice wf_search_briefly(struct worker *w)
{
    struct search *search = &w->search;
    struct choice choice = NO_CHOICE;
    if (!w->has_peers || w->scheduler->placement.crowded)
        return choice;
    learn_restraint(search);
    digest(w);
    for (unsigned polls = 0; polls < search->restraint + BRIEF_POLLS; polls++) {
        if (load_relaxed(&w->sleep.dismissed))
            break;
        if (polls >= search->restraint)
            choice = steal_and_learn(w, wf_victim(w, polls - search->restraint),
                                     is_hungry(search) ? REACH_FIBERS : REACH_TASKS);
        if (is_chosen(choice))
            break;
        cpu_relax();
        if (is_chosen(choice = choose_again(w)))
            break;
    }
    return choice;
}

/* ---- The long search ---- */

static bool hides_work(struct worker *victim)
{
    const struct ready *ready = &victim->ready;
    const struct list *lists = ready->lists[load_relaxed(&victim->level)];
    return load_relaxed(&victim->mode) == MODE_ASKED &&
           (!deque_is_empty(victim) || load_relaxed(&ready->head) != load_relaxed(&ready->tail) ||
            !list_is_empty(&lists[LIST_WOKEN]) || !list_is_empty(&lists[LIST_PAUSED]));
}

struct spin {
    int64_t began, lasted;
};

/* Goes by the reading before, so that a search looks once more after being descheduled. */
static bool spin_goes_on(struct spin *spin, struct worker *w)
{
    weft_scheduler *s = w->scheduler;
    if (spin->lasted > (load_relaxed(&s->draining) ? SHORTEST_SPIN_NS : w->search.spin_ns))
        return false;
    int64_t now = wf_now();
    spin->began = spin->began ? spin->began : now;
    if (spin->lasted < FORCE_NS && now - spin->began >= FORCE_NS && w->sleep.searching)
        wf_force(s, hides_work);
    spin->lasted = now - spin->began;
    if (now >= load_relaxed(&s->next_deadline))
        wf_timers_fire(s, w);
    /* Where workers outnumber CPUs, one that waits for this CPU likely has the job that is needed.
     * Elsewhere a yield would give the CPU to another program, for milliseconds. */
    if (s->placement.crowded)
        wf_thread_yield();
    return true;
}

static struct choice sweep(struct worker *w)
{
    weft_scheduler *s = w->scheduler;
    struct choice choice = NO_CHOICE;
    for (int step = 1; step < s->worker_count && !is_chosen(choice); step++)
        choice =
            wf_steal(w, &s->workers[(w->index + step) % s->worker_count], LEVEL_LOW, REACH_POLLED);
    return choice;
}

static struct choice spin(struct worker *w)
{
    struct spin spin = {0};
    struct choice choice = NO_CHOICE;
    unsigned next_look_at_fibers = 0;
    /* All workers share the count of searchers, so the more they are, the rarer each tries. */
    unsigned period = 1 + (unsigned)w->scheduler->worker_count / WORKERS_PER_SEARCHER;
    for (unsigned polls = 0; !load_relaxed(&w->sleep.dismissed); polls++) {
        if ((polls + 1) % period == 0)
            wf_idle_begin_search(w);
        if (w->has_peers) {
            /* Such a look takes a latch that the victim needs, so they grow rarer. */
            bool fibers_too = w->sleep.searching && polls >= next_look_at_fibers;
            if (fibers_too && polls >= (unsigned)w->search.near_count)
                next_look_at_fibers = polls + (polls < 2 * BRIEF_POLLS ? polls / 2 : BRIEF_POLLS);
            choice =
                steal_and_learn(w, wf_victim(w, polls), fibers_too ? REACH_FIBERS : REACH_TASKS);
        }
        if (is_chosen(choice) || is_chosen(choice = choose_again(w)))
            break;
        cpu_relax();
        if (polls % POLLS_PER_CLOCK_READING == 0 && !spin_goes_on(&spin, w))
            break;
    }
    if (is_chosen(choice) && spin.lasted > w->search.spin_ns / 2)
        w->search.spin_ns = SPIN_NS; /* it nearly gave up too soon */
    return choice;
}

struct choice wf_search(struct worker *w)
{
    struct search *search = &w->search;
    struct choice choice = NO_CHOICE;
    if (search->sweeps && !load_relaxed(&w->sleep.dismissed))
        search->sweeps = is_chosen(choice = sweep(w));
    bool gave_up = search->evicted_at == w->tally.suspensions && search->jobs_then == w->tally.jobs;
    search->evicted_at = UINT64_MAX;
    if (!is_chosen(choice) && !gave_up && !is_chosen(choice = wf_search_briefly(w)))
        choice = spin(w);
    if (is_chosen(choice) || !has_duty(w, DUTY_POLLING) || workers_spin(w->scheduler))
        return choice;
    /* Its polled fibers must find another way to wait. If that is all that they do, it sleeps. */
    search->evicted_at = w->tally.suspensions + (w->ready.tail - load_relaxed(&w->ready.head));
    search->jobs_then = w->tally.jobs;
    wf_evict(w, w->ready.tail);
    return choose(w);
}
