#include "runner/mixed_load.h"

#include "runner/patterns.h"

enum {
    JOB_NS = 100000,
    JOBS_IN_A_LOOP = 100,
    PAUSE_NS = 700000,
    POLL_NS = 200000,
    FRAME_NS = 4000000,
    JOBS_IN_A_FRAME = 10,
    BACKGROUND_NS = 20000000,
};

void thread_sleep(int64_t ns)
{
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

static void compute(int64_t ns)
{
    for (int64_t until = probe_now() + ns; probe_now() < until;)
        continue;
}

static void busy_jobs(size_t begin, size_t end, void *unused)
{
    (void)unused;
    compute((int64_t)(end - begin) * JOB_NS);
}

void keep_loaded(loop_fn *loop, const bool *over)
{
    while (!__atomic_load_n(over, __ATOMIC_ACQUIRE))
        loop(JOBS_IN_A_LOOP, busy_jobs);
}

struct outsider {
    struct probe *probe;
    void (*cause)(void);
    bool over;
};

/* It sleeps rather than spins, since it shares a core with a worker. */
static void *cause_delays(void *arg)
{
    struct outsider *self = arg;
    struct probe *p = self->probe;
    for (long i = 0; i < p->count; i++) {
        int64_t due = probe_now() + p->parameter;
        thread_sleep(p->parameter ? p->parameter : PAUSE_NS);
        due = p->parameter ? due : probe_now();
        self->cause();
        while (!__atomic_load_n(&job_stamp.value, __ATOMIC_ACQUIRE))
            thread_sleep(POLL_NS);
        probe_record(p, i, await_stamp() - due);
    }
    __atomic_store_n(&self->over, true, __ATOMIC_RELEASE);
    return NULL;
}

void time_under_load(struct probe *p, loop_fn *loop, void (*cause)(void))
{
    struct outsider outsider = {p, cause, false};
    probe_begin(p);
    pthread_t thread = probe_thread(p, 1, cause_delays, &outsider);
    keep_loaded(loop, &outsider.over);
    pthread_join(thread, NULL);
    probe_end(p, p->count);
}

static bool background_runs;

static void background_job(void *unused)
{
    (void)unused;
    compute(BACKGROUND_NS);
    __atomic_store_n(&background_runs, false, __ATOMIC_RELEASE);
}

/* A frame counts from when it was due. After one that overran, the next is due at once. */
void time_frames(struct probe *p, loop_fn *loop, void (*start_background)(task_fn *job),
                 void (*sleep_ns)(int64_t ns))
{
    int64_t longest = 0;
    long missed = 0;
    probe_begin(p);
    int64_t due = probe_now();
    for (long frame = 0; frame < p->count; frame++) {
        if (!__atomic_exchange_n(&background_runs, true, __ATOMIC_ACQ_REL))
            start_background(background_job);
        loop(JOBS_IN_A_FRAME, busy_jobs);
        int64_t took = probe_now() - due;
        longest = took > longest ? took : longest;
        missed += took > FRAME_NS;
        due += took > FRAME_NS ? took : FRAME_NS;
        if (took < FRAME_NS)
            sleep_ns(FRAME_NS - took);
    }
    probe_end(p, p->count);
    p->value = (double)longest;
    p->extra_name = "missed_share";
    p->extra = (double)missed / (double)p->count;
}
