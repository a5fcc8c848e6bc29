/* A lock whose waiters sleep, for what may take long: allocating, or calling the system.
 * Zeroed is ready for use. Neither it nor a condition changes errno. */
#ifndef WEFT_LOCK_H
#define WEFT_LOCK_H

#include <stdbool.h>
#include <stdint.h>

struct lock {
    uint32_t state;
};

void wf_lock(struct lock *lock);
bool wf_try_lock(struct lock *lock);
void wf_unlock(struct lock *lock);

/* Where one thread waits for a change to what a lock guards. Both calls hold that lock. */
struct condition {
    uint32_t signalled;
};

/* May return early. */
void wf_condition_wait(struct condition *condition, struct lock *lock, int64_t deadline);
void wf_condition_signal(struct condition *condition);

#endif
