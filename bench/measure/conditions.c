#include "measure/conditions.h"

#include "support/cgroup.h"
#include "support/cores.h"
#include "support/stats.h"
#include "support/system.h"

#include <math.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/resource.h>

/* The time depends on where a line's home is, so each batch uses another line. */
enum { BATCHES = 15, TRIPS = 40, SPINS_PER_CLOCK_READ = 1 << 16 };
static const double PATIENCE_S = 0.1;

typedef struct rally {
    struct {
        alignas(128) atomic_uint value;
    } lines[BATCHES];
    double deadline_s;
} rally;

static bool await_value(const rally *r, const atomic_uint *line, unsigned value)
{
    for (unsigned spins = 1; atomic_load_explicit(line, memory_order_relaxed) != value; spins++)
        if (spins % SPINS_PER_CLOCK_READ == 0 && system_seconds() > r->deadline_s)
            return false;
    return true;
}

static void *return_serves(void *arg)
{
    rally *r = arg;
    for (int batch = 0; batch < BATCHES; batch++) {
        atomic_uint *line = &r->lines[batch].value;
        for (unsigned trip = 0; trip < TRIPS; trip++) {
            if (!await_value(r, line, 2 * trip + 1))
                return NULL;
            atomic_store_explicit(line, 2 * trip + 2, memory_order_relaxed);
        }
    }
    return NULL;
}

static double serve(rally *r)
{
    double one_way_ns[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        atomic_uint *line = &r->lines[batch].value;
        double start = system_seconds();
        for (unsigned trip = 0; trip < TRIPS; trip++) {
            atomic_store_explicit(line, 2 * trip + 1, memory_order_relaxed);
            if (!await_value(r, line, 2 * trip + 2))
                return NAN;
        }
        one_way_ns[batch] = (system_seconds() - start) * 1e9 / (2 * TRIPS);
    }
    return stats_median(one_way_ns, BATCHES);
}

double conditions_latency(int cpu, int other_cpu)
{
    rally r = {.deadline_s = system_seconds() + PATIENCE_S};
    double latency = NAN;
    pthread_t partner;
    /* The partner inherits its binding, so the two never have to share a CPU while spinning. */
    if (cores_bind(&other_cpu, 1) && pthread_create(&partner, NULL, return_serves, &r) == 0) {
        if (cores_bind(&cpu, 1))
            latency = serve(&r);
        pthread_join(partner, NULL);
    }
    cores_unbind();
    return round(latency * 10) / 10;
}

static double own_cpu_ns(int whose)
{
    struct rusage usage = {0};
    getrusage(whose, &usage);
    return system_usage_ns(&usage);
}

double conditions_other_load_ns(const int *cpus, int cpu_count)
{
    return system_seconds() * 1e9 * cpu_count - system_cpu_ns(cpus, cpu_count, CPU_UNUSED) -
           own_cpu_ns(RUSAGE_SELF) - own_cpu_ns(RUSAGE_CHILDREN);
}

static double first_pair_latency(const int *cpus, int count)
{
    return count > 1 ? conditions_latency(cpus[0], cpus[1]) : NAN;
}

conditions conditions_begin(const int *cpus, int cpu_count)
{
    conditions now = {.cpus = cpus, .cpu_count = cpu_count};
    now.steal_ns = system_cpu_ns(cpus, cpu_count, CPU_STEAL);
    now.throttled_ns = cgroup_throttled_ns(THIS_PROCESS);
    now.other_load_ns = conditions_other_load_ns(cpus, cpu_count);
    now.latency_ns = first_pair_latency(cpus, cpu_count);
    now.began_s = system_seconds();
    return now;
}

sample_conditions conditions_end(const conditions *before)
{
    const int *cpus = before->cpus;
    int count = before->cpu_count;
    sample_conditions around = {.elapsed_ns = round((system_seconds() - before->began_s) * 1e9),
                                .latency_before_ns = before->latency_ns};
    around.latency_after_ns = first_pair_latency(cpus, count);
    around.latency_ns = stats_median((double[]){before->latency_ns, around.latency_after_ns}, 2);
    around.far_latency_ns = count > 2 ? conditions_latency(cpus[0], cpus[count - 1]) : NAN;
    around.other_load_ns = round(conditions_other_load_ns(cpus, count) - before->other_load_ns);
    around.steal_ns = system_cpu_ns(cpus, count, CPU_STEAL) - before->steal_ns;
    around.throttled_ns = cgroup_throttled_ns(THIS_PROCESS) - before->throttled_ns;
    return around;
}
