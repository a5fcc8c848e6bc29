/* A build without hwloc. No topology loads, so the other calls are never reached. */
#include <errno.h>

#include "os/linux/linux.h"

int wf_topology_load(struct topology **out)
{
    (void)out;
    return -ENOTSUP;
}

void wf_topology_free(struct topology *topology)
{
    (void)topology;
}

int wf_count_cores(void)
{
    return -ENOTSUP;
}

int wf_topology_shared(const struct topology *topology, int worker, int other)
{
    (void)topology, (void)worker, (void)other;
    return 0;
}

int wf_topology_bind(const struct topology *topology, struct wf_thread *thread, int worker)
{
    (void)topology, (void)thread, (void)worker;
    return -ENOTSUP;
}

bool wf_topology_bind_caller(struct topology *topology)
{
    (void)topology;
    return false;
}

void wf_topology_restore_caller(const struct topology *topology)
{
    (void)topology;
}
