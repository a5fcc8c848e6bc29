/* This process's control group, under cgroup v1 or v2, and its quotas.
 * `proc` is "/proc/self", or a folder laid out like it. */
#ifndef WEFT_QUOTA_H
#define WEFT_QUOTA_H

#include <stddef.h>

typedef void wf_cgroup_visitor(const char *folder, void *arg);

/* Visits the group's folder in the hierarchy of `controller`, then those of its ancestors. */
void wf_cgroup_walk(const char *proc, const char *controller, wf_cgroup_visitor *visit, void *arg);

/* The tightest quota on that way, in CPUs; 0 if there is none. */
double wf_cpu_quota(const char *proc);
/* How many more threads the groups on that way allow; SIZE_MAX if they set no limit. */
size_t wf_tasks_left(const char *proc);

/* The process's address space; 0 if that is unknown. */
size_t wf_pages_mapped(const char *proc);

#endif
