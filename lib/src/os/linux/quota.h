/* This process's control group, under cgroup v1 or v2, and its CPU quota.
 * `proc` is "/proc/self", or a folder laid out like it. */
#ifndef WEFT_QUOTA_H
#define WEFT_QUOTA_H

typedef void wf_cgroup_visitor(const char *folder, void *arg);

/* Visits the group's folder in the hierarchy of `controller`, then those of its ancestors. */
void wf_cgroup_walk(const char *proc, const char *controller, wf_cgroup_visitor *visit, void *arg);

/* The tightest quota on that way, in CPUs; 0 if there is none. */
double wf_cpu_quota(const char *proc);

#endif
