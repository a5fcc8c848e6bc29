#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>

#include "os/linux/linux.h"

struct cpu {
    hwloc_obj_t object;
    int sibling; /* how many CPUs of its core come before it */
    int kind;    /* higher is faster */
};

struct topology {
    hwloc_topology_t hwloc;
    hwloc_bitmap_t mask;
    struct cpu *cpus;
    int cpu_count, core_count;
    struct cpu_mask caller; /* the mask that the bound caller came with */
};

void wf_topology_free(struct topology *topology)
{
    if (!topology)
        return;
    if (topology->hwloc)
        hwloc_topology_destroy(topology->hwloc);
    hwloc_bitmap_free(topology->mask);
    free(topology->cpus);
    free(topology);
}

static int compare_cpus(const void *left, const void *right)
{
    const struct cpu *a = left;
    const struct cpu *b = right;
    if (a->sibling != b->sibling)
        return a->sibling - b->sibling;
    if (a->kind != b->kind)
        return b->kind - a->kind;
    return (int)a->object->logical_index - (int)b->object->logical_index;
}

static int kind_of(hwloc_topology_t hwloc, hwloc_obj_t cpu)
{
    int efficiency = -1;
    int kind = hwloc_cpukinds_get_by_cpuset(hwloc, cpu->cpuset, 0);
    if (kind >= 0)
        (void)hwloc_cpukinds_get_info(hwloc, (unsigned)kind, NULL, &efficiency, NULL, NULL, 0);
    return efficiency;
}

static int list_cpus(struct topology *t)
{
    int most = hwloc_get_nbobjs_by_type(t->hwloc, HWLOC_OBJ_PU);
    t->cpus = calloc((size_t)most, sizeof *t->cpus);
    if (!t->cpus)
        return -ENOMEM;
    hwloc_obj_t last_core = NULL;
    for (hwloc_obj_t cpu = NULL;
         (cpu = hwloc_get_next_obj_inside_cpuset_by_type(t->hwloc, t->mask, HWLOC_OBJ_PU, cpu));) {
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(t->hwloc, HWLOC_OBJ_CORE, cpu);
        int sibling = core && core == last_core ? t->cpus[t->cpu_count - 1].sibling + 1 : 0;
        t->cpus[t->cpu_count++] = (struct cpu){cpu, sibling, kind_of(t->hwloc, cpu)};
        t->core_count += sibling == 0;
        last_core = core;
    }
    qsort(t->cpus, (size_t)t->cpu_count, sizeof *t->cpus, compare_cpus);
    return t->cpu_count > 0 ? 0 : -ENOTSUP;
}

/* Counting cores needs no more than the cores. Their kinds can take a second to load. */
static void leave_out_all_but_cores(hwloc_topology_t hwloc)
{
#if HWLOC_API_VERSION >= 0x00020800
    (void)hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS |
                                              HWLOC_TOPOLOGY_FLAG_NO_DISTANCES |
                                              HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS);
#endif
    (void)hwloc_topology_set_cache_types_filter(hwloc, HWLOC_TYPE_FILTER_KEEP_NONE);
}

static int discover(struct topology *t, bool for_binding)
{
    /* Where a sandbox denies sched_getaffinity, hwloc retries it for ever. */
    if (!read_own_mask(&t->caller))
        return -ENOTSUP;
    t->mask = hwloc_bitmap_alloc();
    if (!t->mask || hwloc_topology_init(&t->hwloc) != 0)
        return -ENOMEM;
    /* That back end moves the calling thread over every CPU, and Linux tells us enough. */
    (void)hwloc_topology_set_components(t->hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (!for_binding)
        leave_out_all_but_cores(t->hwloc);
    if (hwloc_topology_load(t->hwloc) != 0 || !hwloc_topology_is_thissystem(t->hwloc) ||
        hwloc_get_cpubind(t->hwloc, t->mask, HWLOC_CPUBIND_THREAD) != 0)
        return -ENOTSUP;
    return list_cpus(t);
}

static int load(struct topology **out, bool for_binding)
{
    struct topology *topology = calloc(1, sizeof *topology);
    int error = topology ? discover(topology, for_binding) : -ENOMEM;
    if (error)
        wf_topology_free(topology);
    else
        *out = topology;
    return error;
}

int wf_topology_load(struct topology **out)
{
    return load(out, true);
}

int wf_count_cores(void)
{
    struct topology *topology = NULL;
    int error = load(&topology, false);
    int cores = error ? error : topology->core_count;
    wf_topology_free(topology);
    return cores;
}

static hwloc_obj_t cpu_of(const struct topology *topology, int worker)
{
    return topology->cpus[worker % topology->cpu_count].object;
}

int wf_topology_shared(const struct topology *topology, int worker, int other)
{
    return hwloc_get_common_ancestor_obj(topology->hwloc, cpu_of(topology, worker),
                                         cpu_of(topology, other))
        ->depth;
}

static bool bind_to(const struct topology *topology, pthread_t thread, int worker)
{
    hwloc_const_cpuset_t cpus = cpu_of(topology, worker)->cpuset;
    return hwloc_set_thread_cpubind(topology->hwloc, thread, cpus, 0) == 0;
}

int wf_topology_bind(const struct topology *topology, struct wf_thread *thread, int worker)
{
    return bind_to(topology, thread->handle, worker) ? 0 : -ENOTSUP;
}

bool wf_topology_bind_caller(struct topology *topology)
{
    return read_own_mask(&topology->caller) && bind_to(topology, pthread_self(), 0);
}

void wf_topology_restore_caller(const struct topology *topology)
{
    (void)sched_setaffinity(0, sizeof topology->caller, topology->caller.sets);
}
