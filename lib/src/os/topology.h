/* The CPUs in the calling thread's affinity mask, through hwloc, in the order in
 * which workers get them: distinct cores first, the fastest kind of core first. */
#ifndef WEFT_TOPOLOGY_H
#define WEFT_TOPOLOGY_H

#include <pthread.h>

struct topology;

/* -ENOMEM. -ENOTSUP: there is no hwloc, or it does not describe this machine. */
int wf_topology_load(struct topology **out);
/* Accepts NULL. */
void wf_topology_free(struct topology *topology);

int wf_topology_cores(const struct topology *topology);

/* Higher for two workers whose CPUs share more: a package, a cache, a core. */
int wf_topology_shared(const struct topology *topology, int worker, int other);

/* -ENOTSUP. */
int wf_topology_bind(const struct topology *topology, pthread_t thread, int worker);

#endif
