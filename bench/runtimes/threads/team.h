/* Long-lived threads that run one function together with their caller. */
#ifndef BENCH_TEAM_H
#define BENCH_TEAM_H

#include "tasks.h"

/* The caller is member 0. Members spin before they sleep if `spins`, and member i
 * is bound to cpus[i] unless `cpus` is NULL. */
struct team *team_create(size_t size, bool spins, const int *cpus);
void team_destroy(struct team *team);

/* Member i runs fn(i, arg), if i is below `count`. Returns when all have. */
void team_run_tasks(struct team *team, size_t count, indexed_fn *fn, void *arg);

/* Each member runs an equal share of [0, count). Returns when all have. */
void team_run_shares(struct team *team, size_t count, range_fn *fn, void *arg);

#endif
