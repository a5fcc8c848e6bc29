/* libweft: a fiber job system. This header is the reference.
 *
 * Each call is tagged with who may make it and whether it can wait:
 *
 *   [job]     only from a job
 *   [thread]  only from a plain thread, that is, outside any job
 *   [any]     from either
 *   [waits]   may suspend the calling job, which may then resume on another
 *             thread; blocks the caller if that is a plain thread
 *
 * Calls that can fail return 0 or a negative errno value. Misuse aborts with a
 * message that names the call, in every build. So does a kick or a wait that
 * runs out of memory. No call is async-signal-safe.
 *
 * A zeroed counter, progress, mutex, condition variable, semaphore or event is ready for
 * use, can live anywhere and needs no destroy call. Jobs of any scheduler and
 * plain threads can share one. It may be freed as soon as its last wait has
 * returned, if no job or call is still to come on it; a mutex, as soon as it is
 * unlocked. Its fields are private.
 */
#ifndef WEFT_H
#define WEFT_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#if defined(_WIN32) && defined(WEFT_BUILDING_DLL)
#define WEFT_API __declspec(dllexport)
#elif defined(_WIN32)
#define WEFT_API
#elif defined(__has_attribute) && defined(__x86_64__)
#if __has_attribute(noplt)
#define WEFT_API __attribute__((visibility("default"), noplt))
#endif
#endif
#ifndef WEFT_API
#define WEFT_API __attribute__((visibility("default")))
#endif

/* 32-bit x86 would align a 64-bit field too loosely for atomic operations. */
#if defined(__i386__) && defined(__GNUC__)
#define WEFT_ALIGNED_ __attribute__((aligned(8)))
#else
#define WEFT_ALIGNED_
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Schedulers ---------------------------------------------------------- */

typedef struct weft_scheduler weft_scheduler;
typedef void weft_fn(void *arg);

#define WEFT_MAX_WORKERS 4096
#define WEFT_MIN_STACK_SIZE ((size_t)16 << 10)
#define WEFT_MAX_STACK_SIZE ((size_t)1 << 30)
#define WEFT_MAX_SCRATCH_SIZE ((size_t)1 << (sizeof(size_t) > 4 ? 36 : 29))

/* A zeroed field means the default. */
typedef struct weft_config {
    /* The thread inside weft_run counts as one. Default: the physical cores in
     * the affinity mask (its CPUs, without hwloc), capped by the cgroup quota. */
    int workers;
    /* Bytes of stack that each job can count on. Default: 256 KiB. */
    size_t stack_size;
    /* Bind each worker to one CPU of the creator's affinity mask, distinct
     * cores first. The caller of weft_run is bound only during that call. */
    bool pin;
    /* Address space of each scratch arena. Default: 64 MiB, or 4 MiB on a 32-bit system. */
    size_t scratch_size;
    /* Leave SIGSEGV alone. Guards still stop an overflow, but with no message. */
    bool no_overflow_handler;
    /* Called on the thread inside weft_run when it has no job to run: before it
     * sleeps, and then every main_idle_period_ns (default: 1 ms). It runs as a
     * plain thread: it may submit and signal, and must not wait for a job. */
    weft_fn *main_idle;
    void *main_idle_arg;
    int64_t main_idle_period_ns;
    /* Called once on each thread that the library starts to run jobs, before its first. It runs
     * as a plain thread, and must not wait for a job. Worker 0's is the stand-in. */
    void (*worker_start)(int worker, void *arg);
    void *worker_start_arg;
} weft_config;

/* [any] Starts a scheduler; `config` may be NULL. Jobs start with the rounding
 * and flush-to-zero modes of this call's caller.
 * -EINVAL: a field is out of range. -ENOMEM, -EAGAIN: no memory or no thread.
 * -ENOTSUP: `pin` without hwloc, or where binding is denied or does nothing. */
WEFT_API int weft_create(weft_scheduler **out, const weft_config *config);

/* [thread] Runs `root` as a main-thread job with 8 MiB of stack (stack_size, if
 * that is more), while the caller works as worker 0. Returns when `root` does,
 * and may be called again. Between runs other jobs go on, if need be with a
 * stand-in thread as worker 0; a run starts once the stand-in's job waits or ends.
 * -EINVAL: `root` is NULL. -EBUSY: another thread is inside weft_run.
 * -ENOMEM: no stack. -ECANCELED: weft_quit or weft_stop was called, before or
 * during the run. -ECHILD: the scheduler was created before a fork. */
WEFT_API int weft_run(weft_scheduler *s, weft_fn *root, void *arg);

/* [thread] Runs what is left to its end, main-thread jobs on the caller, then
 * frees everything. It waits for suspended jobs for as long as they wait. Does
 * nothing if `s` is NULL or was created before a fork. */
WEFT_API void weft_destroy(weft_scheduler *s);

/* [any] Asks all jobs to end, for good: weft_stopping becomes true, and weft_submit
 * and weft_run are refused. Every job still runs, those kicked later too, so each can
 * give its signals and free what it owns. Follow it with weft_destroy. */
WEFT_API void weft_quit(weft_scheduler *s);

/* [any] As weft_quit, but jobs that have not started, and jobs kicked from now on,
 * are discarded unless they have WEFT_JOB_KEEP: they never run, but their counters
 * drop as if they had, so joins return. Whatever else they would have signalled or
 * freed, they do not. Jobs that have started run on, their weft_for loops included. */
WEFT_API void weft_stop(weft_scheduler *s);

/* [any] Whether weft_quit or weft_stop has been called. */
WEFT_API bool weft_stopping(const weft_scheduler *s);
/* [any] Whether the caller is a job of a scheduler on which weft_stop has been called.
 * A job with WEFT_JOB_KEEP can then free what it owns, and skip its work. */
WEFT_API bool weft_discarding(void);

/* [any] While on, idle workers spin and never sleep: the lowest latency, at the
 * price of a busy core each. */
WEFT_API void weft_set_spin(weft_scheduler *s, bool on);

/* ---- Jobs ---------------------------------------------------------------- */

/* No job is ever preempted, but at a boundary it gives way to work that is more urgent, or that
 * has been woken or submitted. A boundary is the end of a job or a range, a weft_join, a wait that
 * suspends, and any untimed wait for a counter, event or progress. Kicks and signals are none.
 * Two cases take up to 8 ms instead: a woken job whose worker is in a long job while no other is
 * idle, and one that waited only briefly while its worker passes only waits that are already over.
 *
 * Priorities are strict on one worker, for new and for resumed jobs, and a worker looks for more
 * urgent work elsewhere before it starts its own. With two or more workers, worker 0 leaves
 * WEFT_PRIORITY_LOW to the others during weft_run and for a second after it. It still runs jobs
 * that are tied to it, and may help with those that the root is joining in weft_wait or weft_for.
 */
typedef enum weft_priority {
    WEFT_PRIORITY_LOW = -1,
    WEFT_PRIORITY_NORMAL = 0,
    WEFT_PRIORITY_HIGH = 1
} weft_priority;

enum {
    /* Runs, and resumes, only on the thread inside weft_run. */
    WEFT_JOB_MAIN_THREAD = 1,
    /* Resumes only on the worker where it started. On worker 0 that is the
     * caller of weft_run during a run, and the stand-in thread between runs. */
    WEFT_JOB_STICKY = 2,
    /* Runs even after weft_stop. */
    WEFT_JOB_KEEP = 4
};

typedef struct weft_job {
    weft_fn *fn;
    void *arg;
    weft_priority priority;
    unsigned flags;
    /* Optional, for traces and diagnostics. The text is not copied: it must
     * outlive the job and any trace that the job is in. */
    const char *name;
} weft_job;

typedef struct weft_counter {
    WEFT_ALIGNED_ uint64_t lock_;
    uint64_t changes_, own_kicks_, own_ends_;
    void *waiters_;
    int64_t polled_value_;
    bool polled_;
} weft_counter;

/* [job] Queues a copy of `job`. Adds 1 to `done` now and takes it off when the
 * job ends; `done` may be NULL. */
WEFT_API void weft_kick(const weft_job *job, weft_counter *done);

/* [job] Likewise for `count` jobs. `jobs` may be freed on return. */
WEFT_API void weft_kick_batch(const weft_job *jobs, size_t count, weft_counter *done);

/* [job] Adds 1 to `done` now, and kicks `job` once `after` is zero or less, however briefly.
 * The job holds no stack meanwhile. `after` must stay until then; NULL counts as zero. */
WEFT_API void weft_kick_after(weft_counter *after, const weft_job *job, weft_counter *done);

/* [job, waits] Runs both, side by side if a worker is free, and returns when both have. It is the
 * cheapest way to recurse. `first` runs as part of the calling job. `second` runs as part of it or
 * as a job of its own, so it may assume nothing of the caller's thread, locals, scratch, locks or
 * floating-point modes, and must leave them as it found them. It has the caller's priority and a
 * full stack_size, and is never discarded. Either may wait, for the other too. */
WEFT_API void weft_join(weft_fn *first, void *first_arg, weft_fn *second, void *second_arg);

/* [any] A kick from any thread, onto any scheduler. On failure `done` is
 * untouched. -EINVAL: no function, or an unknown priority or flag. -ENOMEM.
 * -ECANCELED: after weft_quit or weft_stop. -ECHILD: `s` was created before a fork. */
WEFT_API int weft_submit(weft_scheduler *s, const weft_job *job, weft_counter *done);

typedef void weft_range_fn(size_t begin, size_t end, void *arg);

/* [job, waits] Calls `fn` on disjoint ranges that cover [0, count), in parallel,
 * and returns when all are done. A range holds at most `batch` indices (0:
 * automatic). Each range is a job of its own, and may wait. */
WEFT_API void weft_for(size_t count, size_t batch, weft_priority priority, weft_range_fn *fn,
                       void *arg);

typedef struct weft_loop {
    weft_range_fn *fn;
    void *arg;
    size_t count;
    /* Indices in a range; 0 means no bound. `most` always holds. A range is shorter than `least`
     * only if `count` cannot be divided otherwise. */
    size_t least, most;
    weft_priority priority;
    const char *name; /* as in weft_job */
} weft_loop;

/* [any] Starts a loop like weft_for's, and does not wait. Adds 1 to `done` now and takes it off
 * when all ranges have ended; none is ever discarded. `loop` may be freed on return.
 * Fails as weft_submit does; -EINVAL also if `least` exceeds `most`. */
WEFT_API int weft_submit_for(weft_scheduler *s, const weft_loop *loop, weft_counter *done);

/* [job, waits] Lets ready jobs of the same or a higher priority run. */
WEFT_API void weft_yield(void);

/* [any, waits] Calls `fn` on a helper thread, as a plain thread, while the
 * worker goes on with other jobs; errno comes back with it. For file I/O and
 * foreign locks. Helpers start on demand, up to WEFT_MAX_BLOCKING_THREADS or
 * a share of the process's limits, and further calls queue. They have 8 MiB of stack,
 * and end after some seconds without a call. A plain thread calls `fn` itself.
 * -EAGAIN: there is no helper and none could be started; `fn` was not called. */
#define WEFT_MAX_BLOCKING_THREADS 512
WEFT_API int weft_blocking(weft_fn *fn, void *arg);

/* [any] The worker's index, which no two running jobs share, and the number of
 * workers. Both are -1 outside a job. The index may change over a wait. */
WEFT_API int weft_worker_index(void);
WEFT_API int weft_worker_count(void);

/* [any] The calling job's scheduler; NULL outside a job. */
WEFT_API weft_scheduler *weft_current(void);

/* [any] Names the stack that the job is on: the same over its waits, reused
 * after its end, and shared with a job that its wait runs. -1 outside a job. */
WEFT_API int64_t weft_fiber_id(void);

/* [any] The calling job's priority; WEFT_PRIORITY_NORMAL outside a job. */
WEFT_API weft_priority weft_current_priority(void);

/* [any] The lowest address of the stack that the job is on, and the first above it, for a
 * profiler or a garbage collector. Outside a job it returns false and sets neither. */
WEFT_API bool weft_stack_bounds(void **low, void **high);

/* [any] Whether the caller is on the thread inside weft_run or weft_destroy. */
WEFT_API bool weft_is_main_thread(void);

/* ---- Time ---------------------------------------------------------------- */

/* Times are nanoseconds on CLOCK_MONOTONIC, or on Windows on the performance counter.
 * Each wait has an `_until` form that gives up at a deadline with -ETIMEDOUT, having
 * taken nothing. It succeeds if it need not wait, whatever the deadline, so a deadline
 * of 0 makes it a try. A job whose deadline has passed resumes on an idle worker, or at
 * a busy one's next boundary. */
#define WEFT_FOREVER INT64_MAX

/* [any] */
WEFT_API int64_t weft_now(void);

/* [any, waits] A job whose time is already up yields instead. */
WEFT_API void weft_sleep(int64_t ns);
WEFT_API void weft_sleep_until(int64_t deadline);

/* ---- Counters ------------------------------------------------------------ */

/* [any, waits] Waits until the count is `at_most` or less, however briefly.
 *
 * An untimed wait for zero or less may itself run jobs that were kicked on `c`,
 * and then returns only after they end. So use one counter to join jobs and
 * another to signal by hand. A job that is run this way still has its own
 * priority, locals, scratch, affinity and a full stack. */
WEFT_API void weft_wait(weft_counter *c, int64_t at_most);
WEFT_API int weft_wait_until(weft_counter *c, int64_t at_most, int64_t deadline);

/* [any] The count may go below zero; overflowing int64_t is misuse. */
WEFT_API void weft_counter_add(weft_counter *c, int64_t delta);
WEFT_API int64_t weft_counter_value(const weft_counter *c);

/* ---- Progress ------------------------------------------------------------ */

/* A number that one writer at a time raises: rows decoded, frames done. It is the cheapest way to
 * wait for step n of another job. Any number of jobs and threads may wait. */
typedef struct weft_progress {
    WEFT_ALIGNED_ uint64_t value_;
} weft_progress;

/* [any] Announces `n`, and all that the caller has written before. Whoever has seen `n` may be the
 * next writer at once. Lowering the number is misuse, though the inline form stops checking for it
 * at an address that has been set a thousand times. */
WEFT_API void weft_progress_set(weft_progress *p, uint64_t n);
WEFT_API uint64_t weft_progress_value(const weft_progress *p);

/* [any, waits] Waits until the number is `n` or more. */
WEFT_API void weft_progress_wait(weft_progress *p, uint64_t n);
WEFT_API int weft_progress_wait_until(weft_progress *p, uint64_t n, int64_t deadline);

/* ---- Mutex and condition variable ---------------------------------------- */

/* Private: the callers that wait on an object, oldest first. */
typedef struct weft_waitlist {
    WEFT_ALIGNED_ uint64_t lock_;
    void *first_;
} weft_waitlist;

/* Not recursive. It belongs to the job or thread that locked it, over waits too.
 * Locking it again, or unlocking it without holding it, is misuse. */
typedef struct weft_mutex {
    weft_waitlist list_;
    uintptr_t owner_;
} weft_mutex;

/* [any, waits] */
WEFT_API void weft_mutex_lock(weft_mutex *m);
WEFT_API int weft_mutex_lock_until(weft_mutex *m, int64_t deadline);
/* [any] trylock returns -EBUSY if the mutex is held, by the caller too. */
WEFT_API int weft_mutex_trylock(weft_mutex *m);
WEFT_API void weft_mutex_unlock(weft_mutex *m);

typedef struct weft_cond {
    weft_waitlist list_;
} weft_cond;

/* [any, waits] The caller holds `m`, and holds it again on return, after a
 * time-out too. Others can take it meanwhile, even if the deadline has passed.
 * Check the condition in a loop: it may have changed again. */
WEFT_API void weft_cond_wait(weft_cond *c, weft_mutex *m);
WEFT_API int weft_cond_wait_until(weft_cond *c, weft_mutex *m, int64_t deadline);
/* [any] Wakes the oldest waiter, or all. */
WEFT_API void weft_cond_signal(weft_cond *c);
WEFT_API void weft_cond_broadcast(weft_cond *c);

/* Zeroed is ready for use. */
typedef struct weft_once {
    WEFT_ALIGNED_ uint64_t done_;
    weft_mutex mutex_;
} weft_once;

/* [any, waits] The first caller runs fn(arg), which may wait. All others return after
 * it has. If `fn` throws, the next caller runs its own. Using `once` again from inside
 * `fn` is the misuse of locking a mutex twice. */
WEFT_API void weft_call_once(weft_once *once, weft_fn *fn, void *arg);

/* ---- Semaphore, event, barrier ------------------------------------------- */

/* Starts with no tokens. Waiters are served oldest first. */
typedef struct weft_semaphore {
    weft_waitlist list_;
    int64_t tokens_;
} weft_semaphore;

/* [any, waits] Takes one token. */
WEFT_API void weft_semaphore_acquire(weft_semaphore *s);
WEFT_API int weft_semaphore_acquire_until(weft_semaphore *s, int64_t deadline);
/* [any] Adds `count` tokens; a negative count is misuse. */
WEFT_API void weft_semaphore_release(weft_semaphore *s, int64_t count);

/* Starts clear, and stays set until it is reset. */
typedef struct weft_event {
    weft_counter state_;
} weft_event;

/* [any, waits] Waits until the event is set, however briefly. */
WEFT_API void weft_event_wait(weft_event *e);
WEFT_API int weft_event_wait_until(weft_event *e, int64_t deadline);
/* [any] */
WEFT_API void weft_event_set(weft_event *e);
WEFT_API void weft_event_reset(weft_event *e);

/* Needs weft_barrier_init, and no destroy call. It can be used again at once. */
typedef struct weft_barrier {
    weft_waitlist list_;
    size_t parties_;
    size_t arrived_;
} weft_barrier;

/* [any] -EINVAL: `parties` is 0. */
WEFT_API int weft_barrier_init(weft_barrier *b, size_t parties);
/* [any, waits] Waits until `parties` callers have arrived. Returns 1 to the last
 * of them and 0 to the others. A caller that times out has not arrived. */
WEFT_API int weft_barrier_wait(weft_barrier *b);
WEFT_API int weft_barrier_wait_until(weft_barrier *b, int64_t deadline);

/* ---- Channels ------------------------------------------------------------ */

/* A bounded first-in, first-out queue for any number of senders and receivers. */
typedef struct weft_channel weft_channel;

/* [any] Items are copied, `item_size` bytes each. With a capacity of 0 a send
 * waits for a receiver. -EINVAL: `item_size` is 0. -ENOMEM. */
WEFT_API int weft_channel_create(weft_channel **out, size_t item_size, size_t capacity);
/* [any] Accepts NULL. Destroying a channel that has waiters is misuse. */
WEFT_API void weft_channel_destroy(weft_channel *c);

/* [any, waits] -EPIPE: the channel is closed, and the item was not sent. */
WEFT_API int weft_channel_send(weft_channel *c, const void *item);
WEFT_API int weft_channel_send_until(weft_channel *c, const void *item, int64_t deadline);
/* [any, waits] -EPIPE: the channel is closed and empty. */
WEFT_API int weft_channel_receive(weft_channel *c, void *item);
WEFT_API int weft_channel_receive_until(weft_channel *c, void *item, int64_t deadline);
/* [any] Wakes all waiters. Items already sent can still be received. Closing
 * again does nothing. */
WEFT_API void weft_channel_close(weft_channel *c);

/* ---- Scratch memory and job-local storage -------------------------------- */

/* Each job, and each plain thread, has two arenas. They stay valid over waits,
 * commit memory only as it is used, and are released when their owner ends. */
typedef struct weft_arena weft_arena;

/* [any] One of the caller's arenas that is not among `conflicts`. A function
 * that returns results in an arena passes that one, so that rewinding its own
 * temporaries cannot free them. Passing both is misuse. NULL: out of memory. */
WEFT_API weft_arena *weft_scratch(weft_arena *const *conflicts, size_t count);

/* [any] One user at a time. `align` is a power of two, or 0 for that of malloc.
 * The memory is not zeroed. NULL: the arena is full (see scratch_size). */
WEFT_API void *weft_arena_alloc(weft_arena *a, size_t size, size_t align);
/* [any] Rewinding frees what was allocated since the mark. A mark that lies
 * ahead of the arena's position is misuse. */
WEFT_API size_t weft_arena_mark(const weft_arena *a);
WEFT_API void weft_arena_rewind(weft_arena *a, size_t mark);

/* The address of a key names one pointer in each job, NULL at first. When the
 * job ends, and before its counter drops, `destroy` (optional) gets each value
 * that is not NULL. */
typedef struct weft_local {
    weft_fn *destroy;
} weft_local;

/* [job] -EINVAL: `key` is NULL. -ENOMEM. */
WEFT_API int weft_local_set(const weft_local *key, void *value);
WEFT_API void *weft_local_get(const weft_local *key);

/* ---- Seeing inside ------------------------------------------------------- */

/* Totals since weft_create, unless marked. Exact while no job runs. */
typedef struct weft_stats {
    uint64_t jobs;           /* started; each range of a weft_for is one */
    uint64_t discarded;      /* by weft_stop */
    uint64_t steals;         /* jobs taken from another worker */
    uint64_t near_steals;    /* of those, from one of the thief's 8 nearest workers */
    uint64_t suspensions;    /* times that a job left its worker before its end */
    uint64_t sleeps;         /* times that a worker slept in the kernel */
    uint64_t shared_writes;  /* updates of state that all workers share */
    uint64_t peak_searchers; /* most workers registered to search at once */
    uint64_t live_fibers;    /* suspended jobs, now */
    uint64_t stacks;         /* stacks in use or pooled, now */
} weft_stats;

/* [any] */
WEFT_API void weft_get_stats(const weft_scheduler *s, weft_stats *out);

/* [any] The most bytes, in whole pages, that any job stack has used, the root's
 * aside. It asks the kernel about each stack, so it is slower than the above. */
WEFT_API size_t weft_deepest_stack(weft_scheduler *s);

typedef struct weft_job_info {
    const char *name; /* may be NULL */
    int64_t fiber;    /* as weft_fiber_id */
    int worker;
} weft_job_info;

typedef void weft_hook_fn(const weft_job_info *job, void *arg);

/* Each hook is optional, runs on the job's worker and stack, and must not call
 * this library. A job that a wait runs starts and ends inside the waiter, on the
 * same fiber; suspend and resume name the innermost job of a fiber. Hooks that
 * come or go while a job runs see only some of its events. */
typedef struct weft_hooks {
    weft_hook_fn *start, *suspend, *resume, *end;
    void *arg;
} weft_hooks;

/* [any] Installs `hooks`, or with NULL removes them. They are not copied, and a
 * worker may still be inside them on return: keep them until weft_destroy. */
WEFT_API void weft_set_hooks(weft_scheduler *s, const weft_hooks *hooks);

/* [any] Starts recording. Each worker keeps its first `max_events` events (0: a
 * million), and the trace says how many more were dropped.
 * -EBUSY: already recording. -ENOMEM. -ECHILD, for the two calls below too: `s`
 * was created before a fork. */
WEFT_API int weft_trace_start(weft_scheduler *s, size_t max_events);
/* [any] Stops recording and writes Chrome trace JSON to `out`; NULL discards it.
 * -EINVAL: not recording. -ENOMEM. -EIO: the write failed. */
WEFT_API int weft_trace_stop(weft_scheduler *s, FILE *out);

/* [any] Lists each suspended job with its name, what it waits for and its
 * backtrace, and then each other worker that is inside a job, for diagnosing a hang.
 * Other jobs go on meanwhile. Returns the number of suspended jobs.
 * -EINVAL: `out` is NULL. -ENOMEM. -EIO: the write failed. */
WEFT_API int weft_dump(weft_scheduler *s, FILE *out);

/* ---- C++ exceptions ------------------------------------------------------ */

/* [any] Exceptions in flight follow a job over its waits. This names one more C++
 * library to do that for, by its __cxa_get_globals, and keeps it loaded. Each C++ file
 * that includes this header calls it, which covers plugins that bring their own. */
WEFT_API void weft_add_cxx_library(void *(*get_globals)(void));

#if defined(__cpp_exceptions) && defined(__ELF__)
static void *weft_cxx_globals_(void) __attribute__((weakref("__cxa_get_globals")));
static void weft_add_cxx_(void *(*)(void)) __attribute__((weakref("weft_add_cxx_library")));
__attribute__((constructor)) static void weft_announce_cxx_(void)
{
    if (weft_add_cxx_ && weft_cxx_globals_)
        weft_add_cxx_(weft_cxx_globals_);
}
#elif defined(__cpp_exceptions) && defined(__MINGW32__)
/* Windows has no weak references. The static library reads this variable, and the DLL is
 * looked up, through names of ours that cannot clash with those of windows.h. */
__attribute__((selectany)) void *(*weft_linked_cxx_)(void) = nullptr;
void *weft_cxx_globals_(void) __asm__("__cxa_get_globals");
void *weft_module_(const char *) __asm__("GetModuleHandleA");
void (*weft_find_(void *, const char *))(void *(*)(void)) __asm__("GetProcAddress");
__attribute__((constructor(101))) static void weft_announce_cxx_(void)
{
    weft_linked_cxx_ = weft_cxx_globals_;
    if (auto add = weft_find_(weft_module_("libweft.dll"), "weft_add_cxx_library"))
        add(weft_cxx_globals_);
}
#endif

/* ---- Inline paths -------------------------------------------------------- */

/* On x86-64 with glibc, weft_join, weft_progress_set and weft_progress_wait are also macros whose
 * usual path makes no call. Define WEFT_NO_INLINE to decline them. */
#if defined(__GNUC__) && defined(__x86_64__) && defined(__LP64__) && defined(__GLIBC__) &&         \
    !defined(WEFT_NO_INLINE)
#include "weft/inline.h"
#endif

/* ---- errno --------------------------------------------------------------- */

/* The C library lets the compiler keep errno's address, which is wrong once a
 * job has moved to another thread. This definition looks it up each time, and a
 * wait carries the value along. Define WEFT_KEEP_ERRNO to decline it. */
WEFT_API int *weft_errno_location(void);
#if !defined(WEFT_KEEP_ERRNO) && defined(__linux__)
/* Always inline, so that using errno needs no libweft. */
extern __inline__ __attribute__((__gnu_inline__, __always_inline__)) int *weft_errno_(void)
{
    int *(*volatile look_up)(void) = __errno_location;
    return look_up();
}
#undef errno
#define errno (*weft_errno_())
#endif

#ifdef __cplusplus
}
#endif

#endif
