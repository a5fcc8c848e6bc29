/* Which CPUs a scheduler may use, and binding threads to them. */
#ifndef WEFT_CPUS_H
#define WEFT_CPUS_H

#include "os/os.h"

/* ---- What a scheduler's creator passes on to threads: its CPUs and its priority ---- */

struct origin;

/* Of the calling thread. NULL: out of memory. It is freed with free. */
struct origin *wf_origin_capture(void);
/* Gives it to the calling thread, as far as the system allows. */
void wf_origin_adopt(const struct origin *origin, bool with_cpus);

/* These are called by the thread that captured it. */
int wf_usable_cpus(const struct origin *origin);
/* The CPUs, where cores are unknown. -ENOMEM. */
int wf_usable_cores(const struct origin *origin);
/* The share of the machine that the process may use, in CPUs; 0 if there is no limit. */
double wf_usable_time(void);

/* ---- The calling thread's CPUs, in the order in which workers get them: distinct cores
 * first, the fastest kind of core first ---- */

struct topology;

/* -ENOMEM. -ENOTSUP: this build cannot describe this machine. */
int wf_topology_load(struct topology **out);
/* Accepts NULL. */
void wf_topology_free(struct topology *topology);

/* Higher for two workers whose CPUs share more: a package, a cache, a core. */
int wf_topology_shared(const struct topology *topology, int worker, int other);

/* -ENOTSUP. */
int wf_topology_bind(const struct topology *topology, struct wf_thread *thread, int worker);
/* Binds the calling thread as worker 0, and if that worked, gives it its own CPUs back. */
bool wf_topology_bind_caller(struct topology *topology);
void wf_topology_restore_caller(const struct topology *topology);

#endif
