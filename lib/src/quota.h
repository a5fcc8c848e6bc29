/* The CPU quota of this process's control group. */
#ifndef WEFT_QUOTA_H
#define WEFT_QUOTA_H

/* The tightest quota, in CPUs, of the group and its ancestors, under cgroup v1 or
 * v2; 0 if there is none. `proc` is "/proc/self", or a folder laid out like it. */
double wf_cpu_quota(const char *proc);

#endif
