/* A process's cgroup (version 1 or 2) and those above it. NAN: none, or not known.
 * `proc` is THIS_PROCESS, or a folder laid out like it. */
#ifndef BENCH_SUPPORT_CGROUP_H
#define BENCH_SUPPORT_CGROUP_H

#define THIS_PROCESS "/proc/self"

/* The tightest quota, in CPUs. */
double cgroup_cpu_quota(const char *proc);
/* The tightest memory limit, in bytes. */
double cgroup_memory_limit(const char *proc);
/* How long they have been throttled so far, in nanoseconds. */
double cgroup_throttled_ns(const char *proc);

#endif
