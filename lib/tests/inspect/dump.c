/* weft_dump. */
#include "case.h"
#include "traffic.h"

#include <inttypes.h>

#if defined(__x86_64__) || defined(__aarch64__)
#define HAS_BACKTRACES true
#else
#define HAS_BACKTRACES false
#endif

/* The caller frees the text. */
static char *dump(int *listed)
{
    FILE *out = open_temporary();
    CHECK(out != NULL);
    *listed = weft_dump(scheduler, out);
    CHECK_LE(0, *listed);
    return read_back(out);
}

static char *dump_once_it_lists(int count)
{
    for (;; weft_sleep(MILLISECOND)) {
        int listed;
        char *text = dump(&listed);
        if (listed == count)
            return text;
        free(text);
    }
}

#define CHECK_HAS(text, ...)                                                                       \
    do {                                                                                           \
        char part_[200];                                                                           \
        snprintf(part_, sizeof part_, __VA_ARGS__);                                                \
        CHECK_THAT(strstr(text, part_), "no '%s' in:\n%s", part_, text);                           \
    } while (0)

/* Whether the backtrace that follows `line` has a frame of `function`, or of a clone of it. */
static bool backtrace_has(const char *line, const char *function)
{
    const char *frames = strstr(line, "\n    #");
    const char *next_job = frames ? strstr(frames, "\njob ") : NULL;
    const char *found = frames ? strstr(frames, function) : NULL;
    return !HAS_BACKTRACES || (found && (!next_job || found < next_job));
}

ANY_CASE(dump, reports_errors)
{
    CHECK_EQ(weft_dump(scheduler, NULL), -EINVAL);
    CHECK_EQ(weft_dump(NULL, stderr), -EINVAL);
    FILE *full = open_unwritable();
    CHECK(full != NULL);
    CHECK_EQ(weft_dump(scheduler, full), -EIO);
    fclose(full);
}

/* ---- What jobs wait for ---- */

typedef struct objects {
    weft_counter counter;
    weft_progress progress;
    weft_mutex mutex, cond_mutex;
    weft_cond cond;
    weft_semaphore semaphore;
    weft_barrier barrier;
    weft_channel *channel;
    atomic_int holding;
} objects;

static void on_counter(void *arg)
{
    objects *o = arg;
    weft_mutex_lock(&o->mutex);
    o->holding = 1;
    weft_wait(&o->counter, -2);
    weft_mutex_unlock(&o->mutex);
}

static void on_mutex(void *arg)
{
    objects *o = arg;
    weft_mutex_lock(&o->mutex);
    weft_mutex_unlock(&o->mutex);
}

static void on_cond(void *arg)
{
    objects *o = arg;
    weft_mutex_lock(&o->cond_mutex);
    weft_cond_wait(&o->cond, &o->cond_mutex);
    weft_mutex_unlock(&o->cond_mutex);
}

static void on_semaphore(void *arg)
{
    CHECK_OK(weft_semaphore_acquire_until(&((objects *)arg)->semaphore, weft_now() + HOUR));
}

static void on_progress(void *arg)
{
    weft_progress_wait(&((objects *)arg)->progress, 9);
}

static void on_barrier(void *arg)
{
    weft_barrier_wait(&((objects *)arg)->barrier);
}

static void on_channel(void *arg)
{
    char item;
    CHECK_EQ(weft_channel_receive(((objects *)arg)->channel, &item), -EPIPE);
}

CASE(dump, says_what_each_job_waits_for)
{
    objects o = {0};
    weft_counter done = {0};
    weft_counter_add(&o.counter, 5);
    CHECK_OK(weft_barrier_init(&o.barrier, 2));
    CHECK_OK(weft_channel_create(&o.channel, 1, 1));
    start_scheduler(DEFAULTS);
    spawn_job((weft_job){.fn = on_counter, .arg = &o, .name = "holder"}, &done);
    compute_until(&o.holding, 1);
    spawn_job((weft_job){.fn = on_mutex, .arg = &o, .name = "a\n\"b\x1b\xc2\x9b\xff é"}, &done);
    weft_fn *const others[] = {on_cond, on_semaphore, on_barrier, on_channel, on_progress};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        spawn(others[i], &o, &done);

    char *text = dump_once_it_lists(7);
    CHECK_HAS(text, "weft: 7 suspended jobs\n");
    CHECK_HAS(text, " waits in weft_wait on %#" PRIxPTR " for at most -2; the count is 5\n",
              (uintptr_t)&o.counter);
    CHECK_HAS(text, "\njob \"a\\u000a\\\"b\\u001b\\u009b\\ufffd é\" on fiber ");
    CHECK_HAS(text, " waits in weft_mutex_lock on %#" PRIxPTR ", held by job \"holder\"",
              (uintptr_t)&o.mutex);
    CHECK_HAS(text, "\njob (no name) on fiber ");
    CHECK_HAS(text, " waits in weft_cond_wait on %#" PRIxPTR "\n", (uintptr_t)&o.cond);
    CHECK_HAS(text, " weft_semaphore_acquire_until on %#" PRIxPTR ", with a deadline\n",
              (uintptr_t)&o.semaphore);
    CHECK_HAS(text, " waits in weft_barrier_wait on %#" PRIxPTR "\n", (uintptr_t)&o.barrier);
    CHECK_HAS(text, " waits in weft_channel_receive on %#" PRIxPTR "\n", (uintptr_t)o.channel);
    CHECK_HAS(text, " weft_progress_wait on %#" PRIxPTR " for 9; the number is 0\n",
              (uintptr_t)&o.progress);
    CHECK(backtrace_has(strstr(text, "weft_cond_wait"), " on_cond"));
    free(text);

    weft_counter_add(&o.counter, -7);
    weft_progress_set(&o.progress, 9);
    weft_cond_signal(&o.cond);
    weft_semaphore_release(&o.semaphore, 1);
    weft_barrier_wait(&o.barrier);
    weft_channel_close(o.channel);
    weft_wait(&done, 0);
    text = dump_once_it_lists(0);
    CHECK(strcmp(text, "weft: 0 suspended jobs\n") == 0);
    free(text);
    finish_scheduler();
    weft_channel_destroy(o.channel);
}

static void yield_until_set(void *flag)
{
    while (!*(atomic_int *)flag)
        weft_yield();
}

SOLO_CASE(dump, lists_a_job_that_has_yielded_and_not_its_own_caller)
{
    atomic_int flag = 0;
    weft_counter done = {0};
    spawn_until_it_waits((weft_job){.fn = yield_until_set, .arg = &flag, .name = "polite"}, &done);
    int listed;
    char *text = dump(&listed);
    CHECK_EQ(listed, 1);
    CHECK_HAS(text, "\njob \"polite\" on fiber ");
    CHECK_HAS(text, " is ready to go on\n");
    free(text);
    flag = 1;
    weft_wait(&done, 0);
}

typedef struct foreign_lock {
    pthread_mutex_t mutex;
    atomic_int worker; /* plus 1 */
} foreign_lock;

static void block_the_worker(void *arg)
{
    foreign_lock *lock = arg;
    lock->worker = weft_worker_index() + 1;
    pthread_mutex_lock(&lock->mutex);
    pthread_mutex_unlock(&lock->mutex);
}

CASE(dump, shows_a_worker_that_is_stuck_inside_a_job)
{
    foreign_lock lock = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    start_scheduler(DEFAULTS);
    pthread_mutex_lock(&lock.mutex);
    spawn_job((weft_job){.fn = block_the_worker, .arg = &lock, .name = "stuck"}, NULL);
    compute_until(&lock.worker, 1);
    char *text = dump_once_it_lists(0);
    CHECK_HAS(text, "\nworker %d is inside job \"stuck\" on fiber ", lock.worker - 1);
    CHECK(!strstr(strstr(text, "\nworker ") + 1, "\nworker "));
    free(text);
    pthread_mutex_unlock(&lock.mutex);
    finish_scheduler();
}

/* ---- Backtraces ---- */

typedef struct dive {
    int depth;
    weft_event surface;
} dive;

/* These two frames can be found only from the frame pointer, and that of the
 * job only from the stack pointer, unless the build keeps frame pointers. */
__attribute__((noinline)) static void with_aligned_frame(dive *d)
{
    _Alignas(256) volatile char aligned[8] = {0};
    weft_event_wait(&d->surface);
    (void)aligned[0];
}

__attribute__((noinline)) static void with_growing_frame(dive *d, int depth)
{
    volatile char *block = __builtin_alloca((size_t)depth % 7 + 1);
    block[0] = 0;
    if (depth > 1)
        with_growing_frame(d, depth - 1);
    else
        with_aligned_frame(d);
    KEEP_FRAME();
}

static void inner_job(void *d)
{
    with_growing_frame(d, ((dive *)d)->depth);
    KEEP_FRAME();
}

static void outer_job(void *d)
{
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = inner_job, .arg = d, .name = "inner"}, &done);
    weft_wait(&done, 0);
}

static char *dump_a_dive(int depth)
{
    dive d = {.depth = depth};
    start_scheduler((weft_config){.workers = 1});
    spawn_job((weft_job){.fn = outer_job, .arg = &d, .name = "outer"}, NULL);
    char *text = dump_once_it_lists(2);
    weft_event_set(&d.surface);
    finish_scheduler();
    return text;
}

ONE_CASE(dump, follows_the_calls_through_a_job_that_a_wait_runs)
{
    skip_if(!HAS_BACKTRACES, "this target has no backtraces");
    char *text = dump_a_dive(2);
    const char *const in_order[] = {
        "job \"inner\"",       " waits in weft_event_wait",
        "job \"outer\"",       " waits for the job above",
        " with_aligned_frame", " with_growing_frame",
        " with_growing_frame", " inner_job",
        " outer_job",          " wf_worker_loop",
    };
    const char *at = text;
    for (size_t i = 0; i < COUNT_OF(in_order); i++) {
        at = strstr(at + 1, in_order[i]);
        CHECK_THAT(at, "'%s' is missing or out of order in:\n%s", in_order[i], text);
    }
    CHECK(!strstr(text, "more frames"));
    free(text);
}

ONE_CASE(dump, says_where_it_cuts_a_backtrace_short)
{
    skip_if(!HAS_BACKTRACES, "this target has no backtraces");
    char *text = dump_a_dive(300);
    CHECK_HAS(text, "    #255 with_growing_frame");
    CHECK_HAS(text, ")\n    (more frames follow)\n");
    CHECK(!strstr(text, "#256"));
    free(text);
}

/* ---- Beside running jobs ---- */

static void check_traffic(const char *text)
{
    for (const char *line = text; (line = strstr(line + 1, "\njob \""));) {
        const char *function = line[6] == 'l' ? " traffic_lane" : " traffic_errand";
        if (line[6] == 'l' || line[6] == 'e')
            CHECK_THAT(backtrace_has(line, function), "a torn backtrace in:\n%s", text);
    }
}

static void dump_repeatedly(void *t)
{
    /* Windows reads the symbols anew for each dump. */
    for (int seen = 0; seen < (ON_WINDOWS ? 100 : scaled(3000));) {
        int listed;
        char *text = dump(&listed);
        check_traffic(text);
        free(text);
        seen += listed;
        traffic_await_progress(t);
    }
}

CASE(dump, is_whole_while_jobs_run_and_others_dump)
{
    traffic t = {0};
    weft_counter done = {0};
    start_scheduler(DEFAULTS);
    traffic_start(&t, scheduler);
    spawn(dump_repeatedly, &t, &done);
    dump_repeatedly(&t);
    weft_wait(&done, 0);
    traffic_stop(&t);
    finish_scheduler();
}
