/* The scheduler, its workers, their fibers and the jobs on those: who owns what.
 * docs/scheduler.md explains how they work together. */
#ifndef WEFT_STATE_H
#define WEFT_STATE_H

#include "arch/carried.h"
#include "sched/queue.h"
#include "sched/ring.h"
#include "sched/sched.h"
#include "sched/seat.h"

/* ---- Workers ---- */

#ifndef WATCH_SLOTS
#define WATCH_SLOTS 16
#endif

/* Parked fibers that this worker polls for; see watch.h. */
struct watch {
    uint64_t latch; /* guards `head` and the entries from there to `tail` */
    uint32_t head;
    uint32_t tail;           /* released by the owner, who appends without the latch */
    const void *likely_next; /* the owner's guess at the word that fires next */
    struct watched {
        const uint64_t *word;
        uint64_t unchanged;
        struct fiber *fiber;
        bool placed; /* not for thieves */
    } entries[WATCH_SLOTS];
};

/* The rings of one priority level, in the order in which their owner prefers them. */
enum ring_kind { RING_WOKEN, RING_JOBS, RING_YIELDED, RING_KINDS };

/* A full ring moves its older half to its backlog. */
struct shelf {
    OWN_LINES struct queue backlog;
    struct ring ring;
};

/* Written by one worker and read by anyone, with relaxed atomics. */
struct tally {
    uint64_t jobs, discarded, steals, near_steals, suspensions, resumptions, sleeps, shared_writes;
};

#ifndef NEAR_WORKERS
#define NEAR_WORKERS 8
#endif

struct worker {
    /* Private to the thread that serves as this worker. */
    struct weft_scheduler *scheduler;
    struct fiber *fiber; /* the one it is on */
    struct fiber *left;  /* the one it has just switched from */
    int16_t index;
    bool alone;     /* the scheduler has no other worker */
    bool annotated; /* a sanitizer wants to hear of each switch, or dump.c sets it */
    bool is_main;   /* this thread is inside weft_run or weft_destroy */
    int turns_to_tick;
    struct wf_carrier carrier;
    struct ring_end ends[LEVELS][RING_KINDS];
    const struct task *handed; /* for the spare fiber that it switches to */
    struct task taken;         /* holds a task that came from no ring of its own */
    struct spares *spare_fibers;
    struct tally tally;
    struct fairness {
        uint8_t next_turn[LEVELS];
        uint32_t watch_mark; /* the watch's tail at the last tick */
        int64_t next_audit;
        int suspect;
        uint64_t suspect_progress;
        uint8_t epoch;                  /* counts audits */
        uint8_t backlog_audits[LEVELS]; /* in a row that found jobs in the backlog */
        bool trial_is_next;             /* the task just chosen is a job started out of turn */
        bool trial_runs;                /* cleared by the worker on which that job ends */
    } fairness;
    struct habits {
        int64_t spin_ns;
        unsigned patience, restraint; /* in polls; see search.c */
        unsigned choosy, refusals;    /* see watch.c */
        int64_t stole_at;             /* 0 unless the last steal is being timed */
        struct worker *victim;
        uint64_t victim_jobs; /* its tally, when last read */
        uint32_t random;
    } habits;
    int near_count;
    int16_t near[NEAR_WORKERS]; /* nearest first */
    struct fiber native;        /* the thread's own stack */
    char *signal_stack;
    struct wf_thread *thread;

    /* Guarded by the scheduler's idle latch while the worker is listed as asleep. */
    OWN_LINES uint32_t asleep; /* a futex */
    bool searching;            /* it counts in idle.searchers */
    bool vacant;               /* worker 0 has no thread */
    struct worker *next_sleeper, *previous_sleeper;
    bool dismissed; /* its thread is to stop serving; any thread may set it */

    OWN_LINES struct watch watch;
    OWN_LINES struct queue mail[LEVELS]; /* fibers that only this worker may resume */
    OWN_LINES struct timers {
        int64_t earliest; /* may be read without the latch */
        uint64_t latch;
        struct heap_node *heap;
    } timers; /* of the jobs that parked here */
    struct shelf shelves[LEVELS][RING_KINDS];
};

/* ---- Schedulers ---- */

/* Features in use. The busy path tests the whole word against zero. */
enum attention {
    ATTEND_PRIORITIES = 1, /* for good, from the first job that is not of normal priority */
    ATTEND_FENCES = 2,     /* there is no membarrier, so each push fences */
    ATTEND_TIMERS = 4,
    ATTEND_STOP = 8,
    ATTEND_DISMISSAL = 16, /* worker 0's thread is to stop serving */
    ATTEND_OBSERVERS = 32,
    ATTEND_FORKED = 64,
};

struct inbox {
    OWN_LINES struct queue woken[LEVELS];
    OWN_LINES struct queue jobs[LEVELS];
};

struct weft_scheduler {
    /* Read on the busy path, and written rarely. */
    struct parts parts;
    const struct services *services;
    struct pool *spare_fibers;
    unsigned attention;
    int sleepers; /* written under idle.latch */
    int worker_count;
    bool crowded; /* more workers than CPUs */
    bool spin;
    bool quitting;
    bool draining; /* weft_destroy has begun; written under idle.latch */
    struct worker *workers;
    weft_fn *main_idle;
    void *main_idle_arg;
    int64_t main_idle_period;
    unsigned process_generation;

    /* Work that is no worker's own. */
    struct inbox for_any, for_main;
    /* Once priorities are in use: some worker may hold a task of this level. */
    OWN_LINES bool level_hints[LEVELS];

    OWN_LINES struct idle {
        int searchers;
        int search_limit, peak_searchers;
        uint64_t latch; /* guards the rest */
        struct worker *first_sleeper;
        struct worker *timekeeper; /* the sleeper that wakes for the next timer... */
        int64_t armed_for;         /* ...at this time */
    } idle;

    /* No timer is due before this; see timer.c. */
    OWN_LINES int64_t next_deadline;

    /* Threads from outside that are still inside a call on this scheduler, though
     * the job that they woke or submitted may have ended. */
    OWN_LINES int visitors;

    OWN_LINES struct seat seat;

    struct root {
        struct fiber *fiber;
        weft_fn *fn;
        void *arg;
    } root;

    struct placement placement;
    bool handles_overflow;
};

static inline unsigned attention_of(const struct weft_scheduler *s)
{
    return load_relaxed(&s->attention);
}

/* `w` is NULL for a thread that is no worker of `s`. */
static inline void observe_on(weft_scheduler *s, struct worker *w, enum event event,
                              const void *object)
{
    if (unlikely(attention_of(s) & ATTEND_OBSERVERS))
        s->services->observe(s, w, event, object);
}

static inline void observe(struct worker *w, enum event event, const void *object)
{
    observe_on(w->scheduler, w, event, object);
}

static inline void tally_add(uint64_t *count, uint64_t amount)
{
    __atomic_store_n(count, *count + amount, __ATOMIC_RELAXED);
}

static inline uint64_t tally_read(const uint64_t *count)
{
    return __atomic_load_n(count, __ATOMIC_RELAXED);
}

/* Changes whenever the worker starts or resumes a job. */
static inline uint64_t progress_of(const struct worker *w)
{
    return tally_read(&w->tally.jobs) + tally_read(&w->tally.resumptions);
}

/* `w` may be NULL. */
static inline void tally_shared_write(struct worker *w)
{
    if (w)
        tally_add(&w->tally.shared_writes, 1);
}

static inline bool may_run_on(const struct job *job, const struct worker *w)
{
    return likely(job->place == PLACE_ANY) || job->place == w->index ||
           (job->place == PLACE_MAIN && w->is_main);
}

#endif
