/* A build without hwloc. No topology loads, so the other calls are never reached. */
#include "os/topology.h"

#include <errno.h>

int wf_topology_load(struct topology **out)
{
    (void)out;
    return -ENOTSUP;
}

void wf_topology_free(struct topology *topology)
{
    (void)topology;
}

int wf_topology_cores(const struct topology *topology)
{
    (void)topology;
    return 0;
}

int wf_topology_shared(const struct topology *topology, int worker, int other)
{
    (void)topology, (void)worker, (void)other;
    return 0;
}

int wf_topology_bind(const struct topology *topology, pthread_t thread, int worker)
{
    (void)topology, (void)thread, (void)worker;
    return -ENOTSUP;
}
