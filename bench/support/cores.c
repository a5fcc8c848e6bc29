#include "support/cores.h"

#include "support/cgroup.h"
#include "support/fail.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static hwloc_topology_t this_topology;
static hwloc_cpuset_t this_allowed;

static void load_topology(void)
{
    if (this_topology)
        return;
    if (hwloc_topology_init(&this_topology) != 0 || hwloc_topology_load(this_topology) != 0)
        fail(STATUS_FAILED, "hwloc cannot read this machine's topology: %s", strerror(errno));

    /* hwloc's allowed set knows the cpuset cgroup, but not taskset. */
    this_allowed = hwloc_bitmap_alloc_full();
    if (hwloc_get_cpubind(this_topology, this_allowed, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(this_allowed);
    hwloc_bitmap_and(this_allowed, this_allowed, hwloc_topology_get_allowed_cpuset(this_topology));
}

hwloc_topology_t cores_topology(void)
{
    load_topology();
    return this_topology;
}

hwloc_const_cpuset_t cores_allowed(void)
{
    load_topology();
    return this_allowed;
}

/* Narrows `cpus` to one kind: the fastest where hwloc ranks them, else the most numerous. */
static void keep_one_kind(hwloc_topology_t topology, hwloc_cpuset_t cpus)
{
    hwloc_cpuset_t kind = hwloc_bitmap_alloc();
    hwloc_cpuset_t best = hwloc_bitmap_alloc();
    int kinds = hwloc_cpukinds_get_nr(topology, 0);
    for (int i = 0; i < kinds; i++) {
        int rank = -1;
        hwloc_cpukinds_get_info(topology, (unsigned)i, kind, &rank, NULL, NULL, 0);
        hwloc_bitmap_and(kind, kind, cpus);
        if (hwloc_bitmap_weight(kind) > (rank < 0 ? hwloc_bitmap_weight(best) : 0))
            hwloc_bitmap_copy(best, kind);
    }
    if (!hwloc_bitmap_iszero(best))
        hwloc_bitmap_copy(cpus, best);
    hwloc_bitmap_free(kind);
    hwloc_bitmap_free(best);
}

void cores_choose(cores *out, hwloc_topology_t topology, hwloc_const_cpuset_t allowed, double quota)
{
    hwloc_cpuset_t left = hwloc_bitmap_dup(allowed);
    keep_one_kind(topology, left);

    int limit = MAX_CPUS;
    if (quota > 0 && quota < MAX_CPUS)
        limit = quota < 1 ? 1 : (int)quota;

    /* hwloc's logical order keeps cores that share a cache or a socket together. */
    out->count = 0;
    hwloc_obj_t cpu = NULL;
    while (out->count < limit && (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu))) {
        if (!hwloc_bitmap_isset(left, cpu->os_index))
            continue;
        out->cpus[out->count++] = (int)cpu->os_index;
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
        if (core)
            hwloc_bitmap_andnot(left, left, core->cpuset);
    }
    hwloc_bitmap_free(left);
}

static void take_asked(cores *out, const int *asked, size_t count)
{
    out->count = 0;
    for (size_t i = 0; i < count && i < MAX_CPUS; i++) {
        if (!hwloc_bitmap_isset(cores_allowed(), (unsigned)asked[i])) {
            char choices[256];
            hwloc_bitmap_list_snprintf(choices, sizeof choices, cores_allowed());
            fail(STATUS_USAGE,
                 "--cpus: CPU %d is outside this process's affinity mask; choose from %s", asked[i],
                 choices);
        }
        out->cpus[out->count++] = asked[i];
    }
}

void cores_select(cores *out, const int *asked, size_t asked_count)
{
    if (!hwloc_topology_is_thissystem(cores_topology()))
        fail(STATUS_USAGE, "hwloc's topology is not this machine's, so binding threads would do "
                           "nothing; unset HWLOC_SYNTHETIC, HWLOC_XMLFILE and HWLOC_FSROOT");
    if (asked_count > 0)
        take_asked(out, asked, asked_count);
    else
        cores_choose(out, cores_topology(), cores_allowed(), cgroup_cpu_quota(THIS_PROCESS));

    for (int i = 0; i < out->count; i++)
        if (!cores_bind(&out->cpus[i], 1))
            fail(STATUS_USAGE,
                 "binding a thread to CPU %d is denied or does nothing here; allow "
                 "sched_setaffinity, or choose others with --cpus",
                 out->cpus[i]);
    cores_unbind();
}

bool cores_bind(const int *cpus, int count)
{
    hwloc_cpuset_t wanted = hwloc_bitmap_alloc();
    hwloc_cpuset_t got = hwloc_bitmap_alloc();
    for (int i = 0; i < count; i++)
        hwloc_bitmap_set(wanted, (unsigned)cpus[i]);
    bool bound = hwloc_set_cpubind(cores_topology(), wanted, HWLOC_CPUBIND_THREAD) == 0 &&
                 hwloc_get_cpubind(cores_topology(), got, HWLOC_CPUBIND_THREAD) == 0 &&
                 hwloc_bitmap_isequal(wanted, got);
    hwloc_bitmap_free(wanted);
    hwloc_bitmap_free(got);
    return bound;
}

void cores_unbind(void)
{
    hwloc_set_cpubind(cores_topology(), cores_allowed(), HWLOC_CPUBIND_THREAD);
}
