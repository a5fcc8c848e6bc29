/* This process's cgroup (version 1 or 2) and those above it. NAN: none, or not known. */
#ifndef BENCH_SUPPORT_CGROUP_H
#define BENCH_SUPPORT_CGROUP_H

/* The tightest quota, in CPUs. */
double cgroup_cpu_quota(void);
/* The tightest memory limit, in bytes. */
double cgroup_memory_limit(void);
/* How long they have been throttled so far, in nanoseconds. */
double cgroup_throttled_ns(void);

/* For tests: read /proc and /sys under this folder. */
void cgroup_set_root(const char *folder);

#endif
