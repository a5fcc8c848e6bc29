/* How many workers there are, which CPUs they get, and who is near whom. */
#ifndef WEFT_PLACEMENT_H
#define WEFT_PLACEMENT_H

#include "os/os.h"

struct placement {
    int worker_count;
    bool crowded; /* more workers than CPUs */
    bool caller_is_bound;
    struct origin *origin;
    struct topology *topology; /* NULL unless workers are pinned */
};

/* `p` is zeroed, and needs wf_placement_free after a failure too. `workers` may be 0. */
int wf_placement_init(struct placement *p, int workers, bool pin);
void wf_placement_free(struct placement *p);

/* Lists up to `most` other workers, nearest first, and returns how many. */
int wf_placement_near(const struct placement *p, int worker, int16_t *near, int most);

/* Starts the thread of a worker, on its CPU. `*thread` is set if it runs, after a failure too. */
int wf_placement_start(const struct placement *p, int worker, struct wf_thread **thread,
                       void (*fn)(void *), void *arg);

/* These do nothing unless workers are pinned. */
void wf_placement_bind_caller(struct placement *p);
void wf_placement_restore_caller(const struct placement *p);

/* For a thread that a worker has started: gives it the priority of the scheduler's creator,
 * and all of the creator's CPUs if workers are pinned. */
void wf_placement_inherit(const struct placement *p);

#endif
