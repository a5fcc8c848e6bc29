/* The clocks of a probe, and the choice of how many repetitions to time. */
#include "runner/probe.h"

#include "runner/placement.h"
#include "support/fail.h"
#include "support/stats.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

void probe_require(bool holds, const char *what)
{
    if (!holds)
        fail(STATUS_FAILED, "the probe could not %s", what);
}

void probe_bind(const struct probe *p, int first, int count)
{
    struct cpu_mask mask = mask_of_cpus(p->cpus + first, count);
    probe_require(bind_caller(&mask), "bind a thread");
}

/* A thread that had to bind itself could first wait a time slice behind its creator. */
pthread_t probe_thread(const struct probe *p, int core, void *(*fn)(void *), void *arg)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (core != ANY_CORE) {
        struct cpu_mask mask = mask_of_cpus(p->cpus + core, 1);
        pthread_attr_setaffinity_np(&attributes, sizeof mask.sets, mask.sets);
    }
    pthread_t thread;
    probe_require(pthread_create(&thread, &attributes, fn, arg) == 0, "start a thread");
    pthread_attr_destroy(&attributes);
    return thread;
}

int64_t kernel_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void read_counts(const struct probe *p, struct probe_clock *clock)
{
    clock->kernel_switches = kernel_switches();
    clock->suspensions = p->host->suspensions ? p->host->suspensions() : 0;
}

static void meet(struct probe *p, bool start_clocks)
{
    int meetings = __atomic_load_n(&p->meetings, __ATOMIC_ACQUIRE);
    if (__atomic_add_fetch(&p->arrived, 1, __ATOMIC_ACQ_REL) == p->parties * (meetings + 1)) {
        if (start_clocks) {
            p->begin.cpu_ns = process_cpu_ns();
            read_counts(p, &p->begin);
            p->begin.wall_ns = probe_now();
        }
        __atomic_store_n(&p->meetings, meetings + 1, __ATOMIC_RELEASE);
    }
    /* Parties that can each have a core hold on to it, and so begin on different ones. */
    while (__atomic_load_n(&p->meetings, __ATOMIC_ACQUIRE) == meetings)
        if (p->parties > p->cores)
            p->host->yield();
}

void probe_meet(struct probe *p)
{
    meet(p, false);
}

void probe_begin(struct probe *p)
{
    meet(p, true);
}

bool probe_end(struct probe *p, long made)
{
    __atomic_add_fetch(&p->operations, made, __ATOMIC_RELAXED);
    if (__atomic_add_fetch(&p->finished, 1, __ATOMIC_ACQ_REL) < p->parties)
        return false;
    p->end.wall_ns = probe_now();
    read_counts(p, &p->end);
    p->end.cpu_ns = process_cpu_ns();
    return true;
}

void probe_record(struct probe *p, long index, int64_t delay_ns)
{
    p->delays_ns[index] = (double)delay_ns;
}

static int64_t run(struct probe *p, long count)
{
    p->count = count;
    p->arrived = p->meetings = p->finished = 0;
    p->operations = p->computing_cpu_ns = 0;
    p->value = NAN;
    int recorders = p->operation->flags & PER_CORE ? p->parties : 1;
    p->delay_count = p->operation->flags & DELAYS ? count * recorders : 0;
    free(p->delays_ns);
    p->delays_ns = allocate(p->delay_count + 1, sizeof *p->delays_ns);
    /* Touched now, or a page fault would land in a delay. */
    for (long i = 0; i < p->delay_count; i++)
        p->delays_ns[i] = NAN;

    p->host->together(p);
    probe_require(p->finished == p->parties && p->operations > 0, "bring every party to its end");
    return p->end.wall_ns - p->begin.wall_ns;
}

static long choose_count(struct probe *p)
{
    long count = 1;
    /* The first run pays for page faults and lazy binding, and says nothing about the next. */
    run(p, count);
    int64_t took = run(p, count);
    while (took < p->duration_ns / 8) {
        count *= 4;
        took = run(p, count);
    }
    return (long)((double)count * (double)p->duration_ns / (double)took);
}

void probe_measure(struct probe *p)
{
    long count = p->operation->flags & ONCE ? 0 : choose_count(p);
    int64_t took = run(p, count > p->operation->min_count ? count : p->operation->min_count);
    if (isnan(p->value))
        p->value = p->delay_count ? stats_median(p->delays_ns, p->delay_count)
                                  : (double)took / (double)p->operations;
}

struct party_thread {
    pthread_t thread;
    struct probe *probe;
    int party;
};

static void *run_party(void *arg)
{
    struct party_thread *self = arg;
    self->probe->party(self->probe, self->party);
    return NULL;
}

void threads_together(struct probe *p)
{
    struct party_thread *threads = allocate(p->parties, sizeof *threads);
    for (int i = 0; i < p->parties; i++)
        threads[i] = (struct party_thread){.probe = p, .party = i};
    bool pinned = p->parties <= p->cores;
    if (pinned)
        probe_bind(p, 0, 1);
    for (int i = 1; i < p->parties; i++)
        threads[i].thread = probe_thread(p, pinned ? i : ANY_CORE, run_party, &threads[i]);
    run_party(&threads[0]);
    for (int i = 1; i < p->parties; i++)
        pthread_join(threads[i].thread, NULL);
    probe_bind(p, 0, p->cores);
    free(threads);
}

void threads_yield(void)
{
    sched_yield();
}

const struct probe_host plain_threads = {NULL, threads_together, threads_yield, NULL};
