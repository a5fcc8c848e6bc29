/* Windows numbers CPUs within processor groups of at most 64. */
#include <errno.h>
#include <stdlib.h>

#include "base/lock.h"
#include "os/windows/win32.h"

enum { MOST_GROUPS = 64 };

/* A process that has been given a mask is confined to one group. Otherwise all CPUs are open. */
static bool is_confined(GROUP_AFFINITY *to)
{
    DWORD_PTR process = 0;
    DWORD_PTR system = 0;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &process, &system) || process == system ||
        !GetThreadGroupAffinity(GetCurrentThread(), to))
        return false;
    to->Mask = process;
    return true;
}

/* ---- The topology ---- */

typedef SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX relation;

struct cpu {
    GROUP_AFFINITY place;
    int index;
    int sibling;               /* how many CPUs of its core come before it */
    int kind;                  /* higher is faster */
    const relation *shares[4]; /* its core, its caches of level 2 and 3, and its package */
};

struct topology {
    relation *relations;
    DWORD size;
    struct cpu *cpus;
    int cpu_count, core_count;
    GROUP_AFFINITY caller; /* what the bound caller came with */
};

void wf_topology_free(struct topology *topology)
{
    if (!topology)
        return;
    free(topology->relations);
    free(topology->cpus);
    free(topology);
}

/* NULL after the last. */
static const relation *next_relation(const struct topology *t, const relation *at)
{
    const char *next = at ? (const char *)at + at->Size : (const char *)t->relations;
    return next < (const char *)t->relations + t->size ? (const relation *)next : NULL;
}

static bool overlap(const GROUP_AFFINITY *a, const GROUP_AFFINITY *b)
{
    return a->Group == b->Group && (a->Mask & b->Mask);
}

static void find_shares(const struct topology *t, struct cpu *cpu)
{
    for (const relation *r = NULL; (r = next_relation(t, r));) {
        if (r->Relationship == RelationCache && (r->Cache.Level == 2 || r->Cache.Level == 3) &&
            overlap(&r->Cache.GroupMask, &cpu->place))
            cpu->shares[r->Cache.Level - 1] = r;
        if (r->Relationship != RelationProcessorPackage)
            continue;
        const GROUP_AFFINITY *groups = r->Processor.GroupMask;
        for (int i = 0; i < r->Processor.GroupCount; i++)
            if (overlap(&groups[i], &cpu->place))
                cpu->shares[3] = r;
    }
}

static void add_core(struct topology *t, const relation *core, KAFFINITY usable, int room)
{
    /* EfficiencyClass, which older headers call reserved. */
    int kind = ((const BYTE *)&core->Processor)[1];
    for (int sibling = 0; usable && t->cpu_count < room; usable &= usable - 1, sibling++) {
        struct cpu *cpu = &t->cpus[t->cpu_count];
        *cpu = (struct cpu){
            .place = {.Mask = usable & -usable, .Group = core->Processor.GroupMask[0].Group},
            .index = t->cpu_count++,
            .sibling = sibling,
            .kind = kind,
            .shares = {core},
        };
        find_shares(t, cpu);
        t->core_count += sibling == 0;
    }
}

static int compare_cpus(const void *left, const void *right)
{
    const struct cpu *a = left;
    const struct cpu *b = right;
    if (a->sibling != b->sibling)
        return a->sibling - b->sibling;
    return a->kind != b->kind ? b->kind - a->kind : a->index - b->index;
}

static int discover(struct topology *t)
{
    GetLogicalProcessorInformationEx(RelationAll, NULL, &t->size);
    int room = (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    t->relations = malloc(t->size + 1);
    t->cpus = calloc((size_t)room + 1, sizeof *t->cpus);
    if (!t->relations || !t->cpus)
        return -ENOMEM;
    if (!GetLogicalProcessorInformationEx(RelationAll, t->relations, &t->size))
        return -ENOTSUP;
    GROUP_AFFINITY allowed;
    bool confined = is_confined(&allowed);
    for (const relation *r = NULL; (r = next_relation(t, r));) {
        const GROUP_AFFINITY *core = &r->Processor.GroupMask[0];
        if (r->Relationship == RelationProcessorCore && (!confined || overlap(core, &allowed)))
            add_core(t, r, confined ? core->Mask & allowed.Mask : core->Mask, room);
    }
    qsort(t->cpus, (size_t)t->cpu_count, sizeof *t->cpus, compare_cpus);
    return t->cpu_count > 0 ? 0 : -ENOTSUP;
}

int wf_topology_load(struct topology **out)
{
    struct topology *topology = calloc(1, sizeof *topology);
    int error = topology ? discover(topology) : -ENOMEM;
    if (error)
        wf_topology_free(topology);
    else
        *out = topology;
    return error;
}

static const struct cpu *cpu_of(const struct topology *topology, int worker)
{
    return &topology->cpus[worker % topology->cpu_count];
}

int wf_topology_shared(const struct topology *topology, int worker, int other)
{
    const struct cpu *a = cpu_of(topology, worker);
    const struct cpu *b = cpu_of(topology, other);
    int shared = a == b;
    for (size_t i = 0; i < ARRAYSIZE(a->shares); i++)
        shared += a->shares[i] && a->shares[i] == b->shares[i];
    return shared;
}

int wf_topology_bind(const struct topology *topology, struct wf_thread *thread, int worker)
{
    const GROUP_AFFINITY *place = &cpu_of(topology, worker)->place;
    return SetThreadGroupAffinity(thread->handle, place, NULL) ? 0 : -ENOTSUP;
}

bool wf_topology_bind_caller(struct topology *topology)
{
    const GROUP_AFFINITY *place = &cpu_of(topology, 0)->place;
    return SetThreadGroupAffinity(GetCurrentThread(), place, &topology->caller);
}

void wf_topology_restore_caller(const struct topology *topology)
{
    SetThreadGroupAffinity(GetCurrentThread(), &topology->caller, NULL);
}

/* ---- The creator. A new thread gets the CPUs of its process, not of who starts it. ---- */

struct origin {
    int priority;
};

struct origin *wf_origin_capture(void)
{
    struct origin *origin = malloc(sizeof *origin);
    if (origin)
        origin->priority = GetThreadPriority(GetCurrentThread());
    return origin;
}

void wf_origin_adopt(const struct origin *origin, bool with_cpus)
{
    (void)with_cpus;
    SetThreadPriority(GetCurrentThread(), origin->priority);
}

int wf_usable_cpus(const struct origin *origin)
{
    (void)origin;
    GROUP_AFFINITY allowed;
    return is_confined(&allowed) ? __builtin_popcountll(allowed.Mask)
                                 : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

int wf_usable_cores(const struct origin *origin)
{
    struct topology *topology = NULL;
    int error = wf_topology_load(&topology);
    int cores = !error ? topology->core_count : error == -ENOMEM ? error : wf_usable_cpus(origin);
    wf_topology_free(topology);
    return cores;
}

/* A job object caps the process, in hundredths of a per cent of the machine. */
double wf_usable_time(void)
{
    enum { CAPPED = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP };
    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate = {0};
    QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &rate, sizeof rate, NULL);
    return (rate.ControlFlags & CAPPED) == CAPPED
               ? rate.CpuRate * (double)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) / 10000
               : 0;
}

/* ---- Spreading threads over the groups ---- */

static struct lock groups_lock;
static DWORD threads_in[MOST_GROUPS];

void wf_group_enter(struct wf_thread *thread)
{
    thread->group = -1;
    WORD groups = GetActiveProcessorGroupCount();
    if (groups < 2 || is_confined(&(GROUP_AFFINITY){0}))
        return;
    wf_lock(&groups_lock);
    WORD best = 0;
    for (WORD group = 1; group < groups && group < MOST_GROUPS; group++)
        if ((threads_in[group] + 1) * GetActiveProcessorCount(best) <
            (threads_in[best] + 1) * GetActiveProcessorCount(group))
            best = group;
    threads_in[best]++;
    wf_unlock(&groups_lock);
    thread->group = best;
    KAFFINITY all = ~(KAFFINITY)0 >> (64 - GetActiveProcessorCount(best));
    SetThreadGroupAffinity(thread->handle, &(GROUP_AFFINITY){.Mask = all, .Group = best}, NULL);
}

void wf_group_leave(const struct wf_thread *thread)
{
    if (thread->group < 0)
        return;
    wf_lock(&groups_lock);
    threads_in[thread->group]--;
    wf_unlock(&groups_lock);
}
