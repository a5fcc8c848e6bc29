/* What the scenarios share. They use only the public API, and draw their sizes
 * and choices from the seed. Their plain variables are checked for races, so each
 * also tests that a wait orders memory. */
#ifndef WEFT_MODEL_SCENARIO_H
#define WEFT_MODEL_SCENARIO_H

#include "model.h"
#include "sched/sched.h" /* weft.h, with the model's atomics in its inline paths */

struct scenario {
    const char *name;
    void (*play)(void);
};

/* Each ends with an empty row. */
extern const struct scenario work_scenarios[], fork_scenarios[], wait_scenarios[], life_scenarios[];

/* Something to wait for that happens once, built on any one of the primitives. */
struct gate {
    enum {
        GATE_COUNTER,
        GATE_EVENT,
        GATE_SEMAPHORE,
        GATE_COND,
        GATE_PROGRESS,
        GATE_CHANNEL,
        GATE_KINDS
    } kind;
    int waiters;
    bool open, untimed;
    weft_counter counter;
    weft_event event;
    weft_semaphore semaphore;
    weft_mutex mutex;
    weft_cond cond;
    weft_progress *progress;
    weft_channel *channel;
};

struct gate *gate_create(int waiters);
void gate_open(struct gate *gate);
/* Unless it is untimed, some of its waits have deadlines, and are repeated. */
void gate_pass(struct gate *gate);
void gate_free(struct gate *gate);

/* With no deadline it is the call that polls. */
int await_progress(weft_progress *p, uint64_t n, int64_t deadline);

#define MOST_JOBS 24

/* Zeroed before each run. */
extern struct world {
    weft_scheduler *scheduler;
    int workers;
    bool mixed_priorities;
    int count, total, capacity;
    int runs[MOST_JOBS];
    struct gate *gates[MOST_JOBS];
    weft_counter done, counter, *shared;
    weft_mutex mutex;
    weft_semaphore semaphore;
    weft_barrier barrier;
    weft_channel *channel;
    /* Neighbours never share a row of the library's table, wherever the program is loaded. */
    weft_progress progress[MOST_JOBS], *watched[2];
    int gate_count;
} world;

int between(int low, int high);

/* Computes for no time, about as long as a worker searches, or until all others sleep. */
void dawdle(void);
/* One that may well pass during the wait. */
int64_t near_deadline(void);

weft_scheduler *create_with(weft_config config);
/* Sets world.scheduler. */
void create(int workers);
/* Runs `root` on a scheduler of its own. */
void run_root_as_is(int workers, weft_fn *root);
/* Likewise, but the root's worker has often just gone private, and the others have just run dry. */
void run_root(int workers, weft_fn *root);

/* Keeps all other workers computing until MARK_RELEASED. */
void hold_other_workers(void);
/* Mostly enough for a worker to go private, if none is idle. */
void join_a_few_times(void);

/* Its argument is `index`. It has any priority, if world.mixed_priorities is set. */
weft_job job_of(weft_fn *fn, int index);
void *as_arg(int index);
int index_of(const void *arg);
/* Both count on world.done. */
void kick(weft_fn *fn, int index);
void submit(weft_fn *fn, int index, unsigned flags);

struct wf_thread *start_thread(weft_fn *fn, int index);

/* Calls `fn` with each index below `count`, all at once, and waits. Each call is a
 * job, a sticky or main-thread job, a plain thread, or a job of a second scheduler. */
void run_parties(int count, weft_fn *fn);

void do_nothing(void *unused);
/* Both set MARK_REACHED. `meet` then computes until world.count jobs have. */
void pass_by(void *unused);
void meet(void *unused);
void count_run(void *index);
void expect_each_ran_once(int count);

#endif
