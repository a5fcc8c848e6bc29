/* The scheduler's own state, for the files of this folder. Each part is named after the file
 * that looks after it. */
#ifndef WEFT_STATE_H
#define WEFT_STATE_H

#include "sched/sched.h"

#include "arch/carried.h"
#include "sched/list.h"
#include "sched/queue.h"
#include "sched/ring.h"
#include "sched/seat.h"

/* Why a worker is to look up. Any thread sets these, and the worker clears them all at once. */
enum bell {
    BELL_ASKED = 1, /* a thief wants it to share */
    BELL_LOOK = 2,  /* there is something in an inbox, more urgent work, or an order */
    BELL_TICK = 4,
};

/* Why the usual path will not do. Only the worker itself sets and clears these. */
enum duty {
    DUTY_SHARING = 1,
    DUTY_POLLING = 2, /* it may have polled fibers */
    DUTY_WOKEN = 4,   /* it may have woken fibers of its level */
    DUTY_LOOK = 8,    /* BELL_LOOK, until a choice finds that it is over */
};

_Static_assert((DUTY_SHARING | DUTY_POLLING) == WEFT_ROUTINE_DUTIES_, "see weft_is_wanted_");

/* In order of preference. */
enum list_kind { LIST_WOKEN, LIST_PAUSED, LIST_YIELDED, LIST_KINDS };

/* What came from threads that cannot reach a worker's own lists and rings. */
struct inbox {
    OWN_LINES uint64_t latch; /* guards `woken` */
    struct list woken[LEVELS];
    OWN_LINES struct queue jobs[LEVELS];
};

/* Written by one worker and read by anyone, with relaxed atomics. */
struct tally {
    uint64_t jobs, discarded, steals, near_steals, suspensions, resumptions, sleeps, shared_writes;
    uint64_t evictions; /* suspensions that ended before their waits did */
    uint64_t deferred, deferred_started;
};

struct worker {
    /* It begins as struct worker_head does. Others write only the bell and `annotated` here. */
    weft_worker_ front;
    weft_scheduler *scheduler;
    struct fiber *fiber; /* the one it is on */
    struct fiber *left;  /* the one it has just switched from */
    int16_t index;
    bool has_peers;
    uint8_t level; /* of the running job, and of all that is in the deque */
    bool annotated;
    bool is_main; /* this thread is inside weft_run or weft_destroy */
    bool inside;  /* it is at its private state; see share.h */
    struct wf_carrier carrier;
    struct tally tally;
    struct spares *spares;
    struct ring_end ends[LEVELS];
    struct choice handed; /* for the spare fiber that it switches to */
    struct task taken;    /* holds a chosen task that lies nowhere else */

    struct fairness { /* choose.c */
        int choices_to_turn;
        uint8_t next_turn;
        uint8_t epoch;         /* counts ticks */
        uint8_t vain_polls;    /* since a fiber was last polled */
        bool newcomer_is_next; /* the task just chosen is one */
        enum source { SOURCE_OTHER, SOURCE_WOKEN, SOURCE_NEWCOMER } last_source[LEVELS];
        bool came_in_batch;
        bool posted_first, turn_was_put_off;
        struct fiber *newcomer; /* cleared by the worker on which it ends */
        uint64_t ring_mark;     /* the ring's next index when it began */
        size_t newcomer_ticks;
        const struct fiber *yielded_at_last_turn[LEVELS]; /* never dereferenced */
        uint32_t poll_mark; /* the tail of the polled fibers at the last tick */
    } fairness;

    struct search { /* search.c */
        int64_t spin_ns, move_ns;
        unsigned restraint;
        int hunger, hunger_limit, vain_looks;
        uint64_t progress;              /* its tally at the last search */
        uint64_t waits_ended;           /* by a brief search, with no suspension */
        uint64_t evicted_at, jobs_then; /* its tally, if evicted fibers only park again */
        bool sweeps;                    /* it has seen work somewhere */
        int64_t stole_at;               /* 0 unless the last steal is being timed */
        struct worker *victim;
        uint64_t victim_jobs; /* its tally, when last read */
        uint32_t random;
        unsigned yields;
        int near_count;
        int16_t near[NEAR_VICTIMS];
    } search;

    struct fiber native; /* the thread's own stack */
    char *signal_stack;
    struct wf_thread *thread;

    OWN_LINES struct sleep { /* idle.c; under the idle latch while it is listed as asleep */
        uint32_t asleep;     /* a futex */
        bool searching;      /* it counts in idle.searchers */
        bool roused;         /* it has found nothing since it slept */
        bool vacant;         /* worker 0 has no thread */
        bool dismissed;      /* its thread is to stop serving; any thread may set it */
        struct worker *next, *previous;
    } sleep;

    OWN_LINES enum mode { MODE_SHARING, MODE_PRIVATE, MODE_ASKED, MODE_FORCED } mode; /* share.c */

    OWN_LINES struct lease { /* share.c */
        int steps;
        int64_t began;
        OWN_LINES bool was_robbed; /* set by thieves */
    } lease;

    OWN_LINES struct ready { /* ready.c; see share.h for who may touch it */
        uint64_t latch;
        uint32_t head, tail; /* of `polled` */
        struct list lists[LEVELS][LIST_KINDS];
        struct polled {
            const uint64_t *word;
            uint64_t wanted;
            struct fiber *fiber;
        } polled[POLL_SLOTS];
    } ready;

    struct inbox mail; /* inbox.c: sticky fibers. Its jobs are not used */

    OWN_LINES struct timers { /* timer.c: of the jobs that parked here */
        int64_t earliest;     /* may be read without the latch */
        uint64_t latch;
        struct heap_node *heap;
    } timers;

    /* tasks.c. The deque's first slot is never used, so that a pop always has one to look at. */
    OWN_LINES struct slot *robbed; /* slots below this are gone; under ready.latch */
    struct slot deque[1 + DEQUE_SLOTS];
    struct public_tasks {
        OWN_LINES struct queue backlog; /* a full ring moves its older half here */
        struct ring ring;
    } tasks[LEVELS];
};

struct weft_scheduler {
    /* Read on the busy path, and written rarely. */
    struct parts parts;
    const struct services *services;
    struct worker *workers;
    struct pool *spares;
    int worker_count;
    bool observed, stopped, quitting, forked;
    bool spin;
    bool draining;    /* weft_destroy has begun; written under idle.latch */
    bool spares_main; /* worker 0 leaves background work alone */
    unsigned process_generation;
    weft_config config;

    /* Some worker may have a public task or fiber of this level. */
    OWN_LINES bool hints[LEVEL_LOW];
    /* Bit 0 for worker 0, and 2 for each other one. Written under idle.latch. */
    OWN_LINES int sleepers;

    OWN_LINES struct idle { /* idle.c */
        int searchers;
        int search_limit, peak_searchers;
        uint64_t latch; /* guards the list */
        struct worker *first_sleeper;
    } idle;

    struct inbox for_any, for_main;
    /* Calls by threads from outside. One may go on after the job that it woke has ended. */
    OWN_LINES uint64_t visits_begun, visits_ended;

    OWN_LINES int64_t next_deadline; /* timer.c: no timer is due before this */

    OWN_LINES struct monitor { /* monitor.c */
        int64_t alarm;         /* when it will wake by itself */
        uint32_t nudges;       /* a futex */
        bool answered;         /* some worker has passed a boundary since the last tick */
        bool relieving;        /* it may hold a task that is in no queue */
        bool dismissed;
        uint64_t moved; /* a tally of what it has taken from stuck workers */
        struct wf_thread *thread;
    } monitor;
    struct lock forcing; /* share.c */

    OWN_LINES struct root { /* life.c */
        struct fiber *fiber;
        weft_fn *fn;
        void *arg;
        const void *joins;  /* the counter that it is parked on */
        int64_t frames_end; /* when the monitor clears spares_main, unless another run begins */
        bool stand_in_has_served;
    } root;
    struct seat seat;
    struct placement placement;
};

static inline void tally_add(uint64_t *count, uint64_t amount)
{
    __atomic_store_n(count, *count + amount, __ATOMIC_RELAXED);
}

static inline uint64_t tally_read(const uint64_t *count)
{
    return __atomic_load_n(count, __ATOMIC_RELAXED);
}

/* `w` may be NULL. */
static inline void tally_shared_write(struct worker *w)
{
    if (w)
        tally_add(&w->tally.shared_writes, 1);
}

static inline bool has_duty(const struct worker *w, unsigned duties)
{
    return w->front.duties & duties;
}

static inline void set_duty(struct worker *w, enum duty duty, bool on)
{
    w->front.duties = on ? w->front.duties | duty : w->front.duties & ~(uint32_t)duty;
}

static inline bool may_run_on(const struct job *job, const struct worker *w)
{
    return likely(job->place == PLACE_ANY) || job->place == w->index ||
           (job->place == PLACE_MAIN && w->is_main);
}

/* Whether `w` leaves work of this level to others, unless the root joins it. */
static inline bool shuns(const struct worker *w, enum level level)
{
    return level == LEVEL_LOW && w->index == 0 && load_relaxed(&w->scheduler->spares_main);
}

static inline void observe(struct worker *w, enum event event, const void *object)
{
    weft_scheduler *s = w->scheduler;
    if (unlikely(load_relaxed(&s->observed)))
        s->services->observe(s, w, event, object);
}

#endif
