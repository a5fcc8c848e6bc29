/* All that the primitives, memory and debugging may know of the scheduler, and all that it
 * knows of them. README.md defines the nouns. */
#ifndef WEFT_SCHED_H
#define WEFT_SCHED_H

#include "base/atomic.h"

/* The library uses the inline paths of weft.h too, with its own atomics. */
#define WEFT_NO_INLINE
#define WEFT_LOAD_ load_relaxed
#define WEFT_ACQUIRE_ load_acquire
#define WEFT_RELEASE_ store_release
#define WEFT_LIGHT_FENCE_ fence_light
#include <weft.h>
#include <weft/inline.h>

#include "arch/context.h"
#include "base/heap.h"
#include "base/pool.h"
#include "sched/tuning.h"

struct worker;

/* ---- Jobs and fibers ---- */

/* Where a job may run: one of these, or a worker's index. */
enum { PLACE_ANY = -1, PLACE_MAIN = -2 };

/* Priorities as indices, most urgent first. */
enum level { LEVEL_HIGH, LEVEL_NORMAL, LEVEL_LOW, LEVELS };

/* A running job. It lies on its fiber's stack, and its address names it. */
struct job {
    struct job *outer; /* the job whose wait runs this one */
    const char *name;
    struct scratch *scratch; /* both NULL until first used; see services.end_job */
    struct locals *locals;
    int16_t place;
};

/* Only the worker that is on a fiber writes here, or the one that has it in a list. */
struct fiber {
    struct wf_context context;
    struct worker *worker; /* set by the worker that switches to it */
    struct job *job;       /* the innermost; NULL while it is in the worker's loop */
    bool occupied;         /* released by a worker that has switched away */
    bool held;             /* by weft_dump, which alone writes this; see dump.c */
    uint8_t level;         /* of all its jobs */

    struct waiter *waiter; /* while it is parked */
    struct fiber *next;    /* while it is in a list */
    const void *done;      /* the counter of its outermost job */
    struct spare spare;

    /* Set by services.make_fiber, or at the latest when the fiber is first entered. */
    char *inline_limit; /* above this, a full stack_size is left; NULL on a thread's own stack */
    char *bottom;       /* the lowest usable byte */
    size_t size;
    int64_t id;
    struct fiber *older;      /* the list of all of a scheduler's fibers */
    struct tool_state *tools; /* NULL unless a sanitizer or Valgrind runs */
};

/* A fiber can be woken while its last worker is still on the way out. */
static inline bool fiber_is_vacant(const struct fiber *fiber)
{
    return !load_acquire(&fiber->occupied);
}

/* ---- What the scheduler is given ---- */

enum event {
    /* For services.observe. */
    EVENT_START,   /* with the weft_call_ */
    EVENT_END,     /* with the job's counter, or NULL */
    EVENT_SUSPEND, /* fiber->waiter says for what, or is NULL */
    EVENT_RESUME,  /* likewise */
    EVENT_WAKE,    /* with the waiter, before the wake-up; there may be no job */

    /* For note(), with a subject and a value. What a job gives is noted before anyone can
     * have it, and what it gets, afterwards. */
    EVENT_GIVE,  /* so many of the subject: jobs to start, tokens, items */
    EVENT_TAKE,  /* one of them */
    EVENT_AFTER, /* the job just given waits for this counter */
    EVENT_FALL,  /* a counter falls from this value */
    EVENT_RISE,  /* a progress has risen to this value, negated */
    EVENT_REACH, /* a wait has seen a counter at this value or less, or likewise a progress */
    EVENT_PAUSE, /* the job is about to give way at a boundary */
};

/* NULL unless some scheduler is being traced. Plain threads call it too. */
extern HIDDEN void (*wf_tracer)(enum event, uint64_t, int64_t);

static inline void note(enum event event, uint64_t subject, int64_t value)
{
    void (*tracer)(enum event, uint64_t, int64_t) = load_relaxed(&wf_tracer);
    if (unlikely(tracer))
        tracer(event, subject, value);
}

/* A subject that takes two words to name, such as a job's function and argument. */
#define SUBJECT(a, b) ((uint64_t)(uintptr_t)(a)*UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)(b))

struct services {
    /* NULL if the system gives no more, which out_of_stacks reports without returning. */
    struct fiber *(*make_fiber)(weft_scheduler *s, bool for_root, void (*entry)(void *));
    void (*out_of_stacks)(weft_scheduler *s);
    size_t (*count_fibers)(const weft_scheduler *s);
    /* Where fibers lie between two uses. */
    struct pool *(*shared_spares)(weft_scheduler *s);
    struct spares *(*own_spares)(weft_scheduler *s, int worker);
    /* Before a worker rests. Returns when to call it again, which trim_due tells at any time. */
    int64_t (*trim)(weft_scheduler *s, int worker);
    int64_t (*trim_due)(weft_scheduler *s, int worker);
    /* As the last part of a job that has scratch or locals. */
    void (*end_job)(struct fiber *fiber);

    /* After wf_set_observed. `w` is NULL for a thread that is no worker of `s`. */
    void (*observe)(weft_scheduler *s, struct worker *w, enum event event, const void *object);
    /* After wf_set_annotated, in place of wf_context_jump. */
    void (*jump)(struct fiber *from, struct fiber *to);
    void (*first_arrival)(struct fiber *fiber);
    /* A thread's own stack, while it serves as a worker. */
    void (*adopt_thread)(struct fiber *native);
    void (*release_thread)(struct fiber *native);
    /* Mapped memory, for as long as it may hold jobs' arguments. */
    void (*adopt_memory)(const void *memory, size_t size);
    void (*release_memory)(const void *memory, size_t size);
};

/* The state of the other layers. A scheduler begins with this, and never looks inside. */
struct parts {
    struct reserves *reserves;
    struct helpers *helpers;
    struct observers *observers;
};

static inline const struct parts *parts_of(const weft_scheduler *s)
{
    return (const struct parts *)s;
}

/* ---- Workers ---- */

/* A worker begins with the same fields. */
struct worker_head {
    weft_worker_ front;
    weft_scheduler *scheduler;
    struct fiber *fiber; /* the one it is on */
    struct fiber *left;  /* the one it has just switched from */
    int16_t index;
    bool has_peers;
};

#define WORKER_HEAD(w, field)                                                                      \
    (*(__typeof__(((struct worker_head *)0)->field)                                                \
           const *)((const char *)(w) + offsetof(struct worker_head, field)))

static inline weft_scheduler *scheduler_of(const struct worker *w)
{
    return WORKER_HEAD(w, scheduler);
}

static inline struct fiber *fiber_of(const struct worker *w)
{
    return WORKER_HEAD(w, fiber);
}

static inline int index_of_worker(const struct worker *w)
{
    return WORKER_HEAD(w, index);
}

/* NULL on a plain thread. */
static ALWAYS_INLINE struct worker *current_worker(void)
{
    return (struct worker *)weft_worker_now_();
}

__attribute__((noreturn, cold)) void wf_outside_job(const char *call);

static inline struct worker *worker_of_job(const char *call)
{
    struct worker *w = current_worker();
    if (unlikely(!w))
        wf_outside_job(call);
    return w;
}

/* What the worker would do if the running job waited. */
enum other_work {
    OTHER_WORK_NONE,
    OTHER_WORK_JOB,    /* it would start a job, on another stack */
    OTHER_WORK_THREAD, /* workers outnumber CPUs, so another may be waiting for this one */
    OTHER_WORK_FIBER,  /* it would resume one; or no other worker runs, so spinning is useless */
};

enum other_work wf_other_work(struct worker *w);

/* weft_for, with a name for its ranges. */
void wf_for(size_t count, size_t batch, weft_priority priority, weft_range_fn *fn, void *arg,
            const char *name);

/* ---- For cold code. These are in access.c. ---- */

int wf_count_workers(const weft_scheduler *s);
const struct worker *wf_worker_at(const weft_scheduler *s, int index);
/* Changes whenever the worker starts or resumes a job. */
uint64_t wf_progress_of(const struct worker *w);

void wf_set_observed(weft_scheduler *s, bool on);
/* A worker reads this after a light fence, once it has marked its next fiber as occupied. */
void wf_set_annotated(weft_scheduler *s, bool on);

/* Calls `fn` on a thread of the scheduler's own, and waits for that. A thread that `fn` starts
 * inherits nothing from the caller of weft_run, and is to call wf_inherit first. */
void wf_on_own_thread(struct worker *w, void (*fn)(void *), void *arg);
void wf_inherit(const weft_scheduler *s);

bool wf_predates_fork(const weft_scheduler *s);

/* ---- Counters ---- */

/* A wait that runs no job. `call` is the public function. -ETIMEDOUT. */
int wf_counter_wait(weft_counter *c, int64_t at_most, int64_t deadline, const char *call);
/* For a counter that no job is kicked onto. */
void wf_counter_set(weft_counter *c, int64_t count);
/* Waits for no latch. */
int64_t wf_counter_peek(const weft_counter *c);

/* ---- Parking ---- */

/* The one way to wait, for jobs and for plain threads.
 *
 * A waiter lies on its own stack. It enters an object under that object's latch,
 * opens the latch and calls wf_park. A waker serves it under the latch, opens the
 * latch, and only then wakes it, so the object can be freed on return.
 *
 * A deadline only wakes the waiter. Whether it was served is settled under the
 * latch, so a time-out loses nothing that a waker has handed over.
 */

enum waiter_state { WAITER_PARKED, WAITER_POLLED, WAITER_WOKEN };

/* Of a waiter with a deadline: who wakes it. */
enum waiter_claim { UNCLAIMED, CLAIMED_BY_WAKER, CLAIMED_BY_DEADLINE };

struct waiter {
    uint64_t state;
    struct fiber *fiber;
    weft_scheduler *scheduler; /* NULL for a plain thread */
    /* Called in place of a wake-up, for a waiter that is neither job nor thread. */
    void (*wake)(struct worker *w, struct waiter *waiter);
    struct waiter *next_to_wake;
    uint32_t futex; /* of a plain thread */
    uint32_t claim;
    bool polls;

    /* Under the object's latch. */
    bool served;
    int result;
    void *item;
    union {
        struct heap_node by_value; /* on a counter or a progress */
        struct {
            struct waiter *next, *previous; /* on any other object */
        };
    };

    const char *call; /* the public function, and its object */
    void *object;
    bool timer_runs;        /* under the latch of the timer's heap */
    struct heap_node timer; /* its key is the deadline */
};

/* Suspends the calling job until `*word` is `wanted` or more, with nobody to wake it. Returns
 * false if the worker cannot poll or the wait grows long; the caller must then wait otherwise. */
bool wf_park_polling(struct worker *w, const uint64_t *word, uint64_t wanted);

/* All that a dump needs. `w` is the calling worker, or NULL on a plain thread. */
static inline void waiter_describe(struct waiter *waiter, struct worker *w, const char *call,
                                   void *object, int64_t deadline)
{
    waiter->call = call;
    waiter->object = object;
    waiter->timer.key = deadline;
    if (w)
        fiber_of(w)->waiter = waiter;
}

static inline void waiter_init_unpolled(struct waiter *waiter, struct worker *w, const char *call,
                                        void *object, int64_t deadline)
{
    waiter_describe(waiter, w, call, object, deadline);
    waiter->state = WAITER_PARKED;
    waiter->fiber = w ? fiber_of(w) : NULL;
    waiter->scheduler = w ? scheduler_of(w) : NULL;
    waiter->wake = NULL;
    waiter->futex = 0;
    waiter->claim = UNCLAIMED;
    waiter->polls = waiter->served = false;
}

bool wf_may_poll(const struct worker *w);

/* For a wait that may well be short. On one worker its waker can queue it as cheaply. */
static inline void waiter_init(struct waiter *waiter, struct worker *w, const char *call,
                               void *object, int64_t deadline)
{
    waiter_init_unpolled(waiter, w, call, object, deadline);
    if (w && WORKER_HEAD(w, has_peers) && wf_may_poll(w)) {
        waiter->polls = true;
        waiter->state = WAITER_POLLED;
    }
}

/* A boundary: pauses the calling job if something is to go before it. Returns the worker that the
 * job is then on. */
struct worker *wf_give_way(struct worker *w);

/* For a wait on a counter or progress that was already over. With no deadline it is a boundary. */
static ALWAYS_INLINE void pass_wait(struct worker *w, int64_t deadline)
{
    if (w && deadline == WEFT_FOREVER && weft_is_wanted_((const weft_worker_ *)w))
        wf_give_way(w);
}

static inline bool deadline_has_passed(int64_t deadline)
{
    return unlikely(deadline != WEFT_FOREVER) &&
           (deadline <= 0 || (deadline <= wf_now_at_most() && deadline <= wf_now()));
}

/* Returns false if the deadline woke the waiter. */
bool wf_park(struct worker *w, struct waiter *waiter);

/* Waiters that have been claimed, oldest first. Zeroed means empty. */
struct wake_list {
    struct waiter *first, *last;
};

static inline bool waiter_claim(struct waiter *waiter, enum waiter_claim by)
{
    return likely(waiter->timer.key == WEFT_FOREVER) ||
           compare_and_swap(&waiter->claim, UNCLAIMED, by);
}

static inline void wake_list_add(struct wake_list *list, struct waiter *waiter)
{
    waiter->next_to_wake = NULL;
    *(list->last ? &list->last->next_to_wake : &list->first) = waiter;
    list->last = waiter;
}

/* Under the object's latch, once the waiter is unlinked and has what it waited for. */
static inline void waiter_serve(struct waiter *waiter, struct wake_list *list)
{
    waiter->served = true;
    if (waiter_claim(waiter, CLAIMED_BY_WAKER))
        wake_list_add(list, waiter);
}

/* `w` is the calling worker, of any scheduler, or NULL. */
void wf_wake(struct worker *w, struct waiter *first);

static inline void wake_all(struct worker *w, const struct wake_list *list)
{
    if (list->first)
        wf_wake(w, list->first);
}

#endif
