/* Which CPUs to measure on. Choosing is apart from binding, so that any topology can be tested. */
#ifndef BENCH_SUPPORT_CORES_H
#define BENCH_SUPPORT_CORES_H

#include <hwloc.h>
#include <stdbool.h>

#define MAX_CPUS 4096

/* CPU numbers as the kernel gives them. A run on P cores takes the first P. */
typedef struct cores {
    int count;
    int siblings; /* further hardware threads of those cores, which follow them in `cpus` */
    int cpus[MAX_CPUS];
    char left_out[256]; /* those passed over as another kind of core, as in "0-4,10-14" */
} cores;

/* Narrows `cpus` to one kind of core: the fastest where hwloc ranks them, or else the most
 * numerous. Cores that differ only by boost or binning are one kind. */
void cores_keep_one_kind(hwloc_topology_t topology, hwloc_cpuset_t cpus);

/* One CPU from each physical core in `allowed`, of the fastest kind there, neighbours first.
 * At most `quota` of them, rounded down, if that is above zero. */
void cores_choose(cores *out, hwloc_topology_t topology, hwloc_const_cpuset_t allowed,
                  double quota);

/* The same for this process: its affinity mask and cgroup quota. If `asked_count` is not 0, the
 * CPUs in `asked` instead. Ends with status 2 if one is outside the mask or cannot be bound. */
void cores_select(cores *out, const int *asked, size_t asked_count);

/* The same for the whole of the machine in an XML file of hwloc's, which from then on stands for
 * this one. Nothing can be bound after that. */
void cores_select_from_file(cores *out, const char *path, const int *asked, size_t asked_count);

/* How far two CPUs are from each other. */
typedef enum distance {
    ANY_DISTANCE,
    SMT_SIBLING,
    SHARED_CACHE,
    OTHER_CACHE,
    OTHER_SOCKET,
    OTHER_KIND,
    DISTANCES
} distance;

/* For each distance from `cpu`, one of `among` that lies there, or -1. */
void cores_by_distance(int cpu, hwloc_const_cpuset_t among, int others[DISTANCES]);

/* This machine's topology, and the CPUs that the process could use when it was first asked. */
hwloc_topology_t cores_topology(void);
hwloc_const_cpuset_t cores_allowed(void);

/* Confines the calling thread to these CPUs, and reads the binding back. */
bool cores_bind(const int *cpus, int count);
/* Gives the calling thread all of cores_allowed() again. */
void cores_unbind(void);

#endif
