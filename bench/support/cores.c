#include "support/cores.h"

#include "support/cgroup.h"
#include "support/fail.h"
#include "support/system.h"

#include <errno.h>
#include <math.h>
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

/* hwloc makes a kind of every distinct top frequency or capacity. Boost and binning set cores of
 * one design a few percent apart, step by step; different designs are 25% or more apart. */
static const double SAME_DESIGN_FACTOR = 1.12;

static const char *kind_info(hwloc_topology_t topology, int kind, const char *name)
{
    unsigned count = 0;
    struct hwloc_info_s *infos = NULL;
    hwloc_cpukinds_get_info(topology, (unsigned)kind, NULL, NULL, &count, &infos, 0);
    for (unsigned i = 0; i < count; i++)
        if (strcmp(infos[i].name, name) == 0)
            return infos[i].value;
    return "";
}

static bool same_design(hwloc_topology_t topology, int a, int b)
{
    static const char *const speeds[] = {"FrequencyMaxMHz", "FrequencyBaseMHz", "LinuxCapacity"};
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(speeds); i++) {
        double ratio = strtod(kind_info(topology, a, speeds[i]), NULL) /
                       strtod(kind_info(topology, b, speeds[i]), NULL);
        if (!isnormal(ratio))
            continue;
        if (fmax(ratio, 1 / ratio) > SAME_DESIGN_FACTOR)
            return false;
        known = true;
    }
    return known &&
           strcmp(kind_info(topology, a, "CoreType"), kind_info(topology, b, "CoreType")) == 0;
}

/* Adds the CPUs of a kind, and of all that steps of one design lead to. */
static void add_design(hwloc_topology_t topology, int kind, hwloc_cpuset_t design)
{
    hwloc_cpuset_t own = hwloc_bitmap_alloc();
    hwloc_cpukinds_get_info(topology, (unsigned)kind, own, NULL, NULL, NULL, 0);
    bool is_new = !hwloc_bitmap_isincluded(own, design);
    hwloc_bitmap_or(design, design, own);
    hwloc_bitmap_free(own);
    for (int other = 0; is_new && other < hwloc_cpukinds_get_nr(topology, 0); other++)
        if (same_design(topology, kind, other))
            add_design(topology, other, design);
}

void cores_keep_one_kind(hwloc_topology_t topology, hwloc_cpuset_t cpus)
{
    hwloc_cpuset_t design = hwloc_bitmap_alloc();
    hwloc_cpuset_t best = hwloc_bitmap_alloc();
    for (int i = 0; i < hwloc_cpukinds_get_nr(topology, 0); i++) {
        int rank = -1;
        hwloc_cpukinds_get_info(topology, (unsigned)i, design, &rank, NULL, NULL, 0);
        if (!hwloc_bitmap_intersects(design, cpus) || hwloc_bitmap_intersects(design, best))
            continue;
        hwloc_bitmap_zero(design);
        add_design(topology, i, design);
        hwloc_bitmap_and(design, design, cpus);
        if (rank >= 0 || hwloc_bitmap_weight(design) > hwloc_bitmap_weight(best))
            hwloc_bitmap_copy(best, design);
    }
    if (!hwloc_bitmap_iszero(best))
        hwloc_bitmap_copy(cpus, best);
    hwloc_bitmap_free(design);
    hwloc_bitmap_free(best);
}

void cores_choose(cores *out, hwloc_topology_t topology, hwloc_const_cpuset_t allowed, double quota)
{
    hwloc_cpuset_t left = hwloc_bitmap_dup(allowed);
    cores_keep_one_kind(topology, left);
    hwloc_cpuset_t others = hwloc_bitmap_alloc();
    hwloc_bitmap_andnot(others, allowed, left);
    hwloc_bitmap_list_snprintf(out->left_out, sizeof out->left_out, others);
    hwloc_bitmap_free(others);

    int limit = MAX_CPUS;
    if (quota > 0 && quota < MAX_CPUS)
        limit = quota < 1 ? 1 : (int)quota;

    /* hwloc's logical order keeps cores that share a cache or a socket together. */
    out->count = out->siblings = 0;
    hwloc_cpuset_t siblings = hwloc_bitmap_dup(left);
    hwloc_obj_t cpu = NULL;
    while (out->count < limit && (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu))) {
        if (!hwloc_bitmap_isset(left, cpu->os_index))
            continue;
        out->cpus[out->count++] = (int)cpu->os_index;
        hwloc_bitmap_clr(siblings, cpu->os_index);
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu);
        if (core)
            hwloc_bitmap_andnot(left, left, core->cpuset);
    }
    if (out->count + hwloc_bitmap_weight(siblings) <= limit)
        for (int i = hwloc_bitmap_first(siblings); i >= 0; i = hwloc_bitmap_next(siblings, i))
            out->cpus[out->count + out->siblings++] = i;
    hwloc_bitmap_free(siblings);
    hwloc_bitmap_free(left);
}

static void take_asked(cores *out, const int *asked, size_t count)
{
    *out = (cores){0};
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

void cores_select_from_file(cores *out, const char *path, const int *asked, size_t asked_count)
{
    FILE *file = system_open_regular(path);
    if (!file)
        fail(STATUS_USAGE, "--topology: cannot read %s: %s", path, strerror(errno));
    fclose(file);
    if (hwloc_topology_init(&this_topology) != 0 ||
        hwloc_topology_set_xml(this_topology, path) != 0 || hwloc_topology_load(this_topology) != 0)
        fail(STATUS_USAGE, "--topology: hwloc cannot load %s; 'lstopo FILE.xml' writes such a file",
             path);
    this_allowed = hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(this_topology));
    if (asked_count > 0)
        take_asked(out, asked, asked_count);
    else
        cores_choose(out, this_topology, this_allowed, 0);
}

static distance distance_between(hwloc_obj_t a, hwloc_obj_t b)
{
    hwloc_topology_t topology = cores_topology();
    hwloc_cpuset_t pair = hwloc_bitmap_alloc();
    hwloc_bitmap_or(pair, a->cpuset, b->cpuset);
    cores_keep_one_kind(topology, pair);
    bool alike = hwloc_bitmap_weight(pair) == 2;
    hwloc_bitmap_free(pair);
    if (!alike)
        return OTHER_KIND;
    for (hwloc_obj_t above = hwloc_get_common_ancestor_obj(topology, a, b); above;
         above = above->parent) {
        if (above->type == HWLOC_OBJ_CORE)
            return SMT_SIBLING;
        if (hwloc_obj_type_is_dcache(above->type))
            return SHARED_CACHE;
        if (above->type == HWLOC_OBJ_PACKAGE)
            return OTHER_CACHE;
    }
    return hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE) > 1 ? OTHER_SOCKET : OTHER_CACHE;
}

void cores_by_distance(int cpu, hwloc_const_cpuset_t among, int others[DISTANCES])
{
    for (int i = 0; i < DISTANCES; i++)
        others[i] = -1;
    hwloc_obj_t first = hwloc_get_pu_obj_by_os_index(cores_topology(), (unsigned)cpu);
    for (hwloc_obj_t other = NULL;
         (other = hwloc_get_next_obj_by_type(cores_topology(), HWLOC_OBJ_PU, other));) {
        if (other == first || !hwloc_bitmap_isset(among, other->os_index))
            continue;
        int *found = &others[distance_between(first, other)];
        *found = *found < 0 ? (int)other->os_index : *found;
    }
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
