/* Mutexes and condition variables.
 *
 * An unlock frees the mutex and wakes a waiter to try again, so a running job need
 * not wait for one that has yet to resume. A waiter that loses that race goes back
 * to the front and is handed the mutex next time, so nobody starves.
 */
#include "os/fatal.h"
#include "sync/waitlist.h"

/* A bit of the owner word: the unlock must look at the list. A woken waiter sets
 * it again for those behind it. */
#define CONTENDED ((uintptr_t)1)

enum { WAKE_TO_RETRY, WAKE_AS_OWNER };

static inline uintptr_t name_of_caller(const struct worker *w)
{
    return likely(w) ? (uintptr_t)fiber_of(w)->job : wf_thread_id();
}

static inline bool take_if_free(weft_mutex *m, uintptr_t self)
{
    return compare_and_swap(&m->owner_, 0, self);
}

/* Most holders are about to unlock. A job that parked would have its worker start another, which
 * may well queue up too, so it goes on trying unless there is a job to resume. */
static bool spin_for(weft_mutex *m, uintptr_t self, int64_t deadline)
{
    struct worker *w = current_worker();
    int64_t give_up = 0;
    for (int pauses = 1; !w || wf_other_work(w) != OTHER_WORK_FIBER;) {
        for (int left = pauses; left > 0; left--)
            cpu_relax();
        if (load_relaxed(&m->owner_) == 0 && take_if_free(m, self))
            return true;
        if (pauses < MUTEX_PAUSES) {
            pauses *= 2;
            continue;
        }
        if (w && wf_other_work(w) == OTHER_WORK_THREAD)
            wf_thread_yield(); /* perhaps to the holder */
        int64_t now = wf_now();
        give_up = give_up ? give_up : now + MUTEX_SPIN_NS;
        if (!w || now >= give_up || now >= deadline)
            break;
    }
    return false;
}

/* With the latch. Takes the mutex, or else makes sure that its unlock looks at the list. */
static bool take_or_mark(weft_mutex *m, uintptr_t self)
{
    for (;;) {
        uintptr_t owner = load_relaxed(&m->owner_);
        uintptr_t taken = self | (waitlist_first(&m->list_) ? CONTENDED : 0);
        if (compare_and_swap(&m->owner_, owner, owner ? owner | CONTENDED : taken))
            return owner == 0;
    }
}

static NOINLINE int lock_contended(weft_mutex *m, uintptr_t self, int64_t deadline,
                                   const char *call)
{
    if ((load_relaxed(&m->owner_) & ~CONTENDED) == self)
        wf_fatal("%s: the caller already holds this mutex, and would wait for ever", call);
    if (deadline_has_passed(deadline))
        return -ETIMEDOUT;
    if (spin_for(m, self, deadline))
        return 0;

    int result = 0;
    for (bool overtaken = false;; overtaken = true) {
        waitlist_close(&m->list_);
        if (take_or_mark(m, self))
            break;
        struct worker *w = current_worker();
        struct waiter waiter;
        waiter_init(&waiter, w, call, m, deadline);
        waiter.item = overtaken ? &self : NULL;
        waitlist_add(&m->list_, &waiter);
        if (overtaken)
            store_relaxed(&m->list_.first_, &waiter);
        waitlist_open(&m->list_);
        if (!waitlist_park(&m->list_, w, &waiter)) {
            result = -ETIMEDOUT;
            break;
        }
        if (waiter.result == WAKE_AS_OWNER)
            return 0;
    }
    waitlist_open(&m->list_);
    return result;
}

static inline int lock(weft_mutex *m, int64_t deadline, const char *call)
{
    uintptr_t self = name_of_caller(current_worker());
    return likely(take_if_free(m, self)) ? 0 : lock_contended(m, self, deadline, call);
}

void weft_mutex_lock(weft_mutex *m)
{
    lock(m, WEFT_FOREVER, "weft_mutex_lock");
}

int weft_mutex_lock_until(weft_mutex *m, int64_t deadline)
{
    return lock(m, deadline, "weft_mutex_lock_until");
}

int weft_mutex_trylock(weft_mutex *m)
{
    return take_if_free(m, name_of_caller(current_worker())) ? 0 : -EBUSY;
}

static void require_held(const weft_mutex *m, uintptr_t self, const char *call)
{
    if (unlikely((load_relaxed(&m->owner_) & ~CONTENDED) != self))
        wf_fatal("%s: the caller does not hold this mutex", call);
}

/* Whether it may be long before the waiter runs, even with workers idle or on lesser work. */
static bool may_be_late(const struct waiter *waiter)
{
    const struct job *job = waiter->fiber ? waiter->fiber->job : NULL;
    return job && (job->place != PLACE_ANY || waiter->fiber->level == LEVEL_LOW);
}

/* The others would wait behind a late one while the mutex is free, so the next tries too. */
static void wake_to_retry(weft_waitlist *list, struct wake_list *woken)
{
    for (bool late = true; late && waitlist_first(list);) {
        late = may_be_late(waitlist_first(list));
        waitlist_serve_first(list, WAKE_TO_RETRY, woken);
    }
}

/* Returns false if all waiters had timed out. The mutex is then still held: with
 * nobody left to keep it alive, its release must come after the latch opens. */
static bool pass_on(weft_mutex *m, uintptr_t self)
{
    require_held(m, self, "weft_mutex_unlock");
    struct wake_list woken = {0};
    waitlist_close(&m->list_);
    struct waiter *waiter = waitlist_first(&m->list_);
    const uintptr_t *heir = waiter ? waiter->item : NULL;
    uintptr_t owner = !waiter ? self : heir ? *heir : 0;
    if (heir)
        waitlist_serve_first(&m->list_, WAKE_AS_OWNER, &woken);
    else
        wake_to_retry(&m->list_, &woken);
    store_release(&m->owner_, owner | (heir && waitlist_first(&m->list_) ? CONTENDED : 0));
    waitlist_open_and_wake(&m->list_, &woken);
    return waiter != NULL;
}

static NOINLINE void unlock_contended(weft_mutex *m, uintptr_t self)
{
    while (!pass_on(m, self) && !compare_and_swap(&m->owner_, self, 0))
        ;
}

static inline void unlock(weft_mutex *m, uintptr_t self)
{
    if (unlikely(!compare_and_swap(&m->owner_, self, 0)))
        unlock_contended(m, self);
}

void weft_mutex_unlock(weft_mutex *m)
{
    unlock(m, name_of_caller(current_worker()));
}

/* ---- Condition variables ---- */

static int wait_on(weft_cond *c, weft_mutex *m, int64_t deadline, const char *call)
{
    struct worker *w = current_worker();
    uintptr_t self = name_of_caller(w);
    require_held(m, self, call);
    if (deadline_has_passed(deadline)) {
        /* Others get their turn, or a loop that has fallen behind could never be told to stop. */
        unlock(m, self);
        weft_sleep_until(deadline);
        lock(m, WEFT_FOREVER, "weft_mutex_lock");
        return -ETIMEDOUT;
    }

    struct waiter waiter;
    waiter_init(&waiter, w, call, c, deadline);
    waitlist_close(&c->list_);
    waitlist_add(&c->list_, &waiter);
    waitlist_open(&c->list_);
    unlock(m, self);
    bool signalled = waitlist_park(&c->list_, w, &waiter);
    if (!signalled)
        waitlist_open(&c->list_);
    lock(m, WEFT_FOREVER, "weft_mutex_lock");
    return signalled ? 0 : -ETIMEDOUT;
}

void weft_cond_wait(weft_cond *c, weft_mutex *m)
{
    wait_on(c, m, WEFT_FOREVER, "weft_cond_wait");
}

int weft_cond_wait_until(weft_cond *c, weft_mutex *m, int64_t deadline)
{
    return wait_on(c, m, deadline, "weft_cond_wait_until");
}

/* A waiter is on the list before it unlocks, so whoever has held the mutex since sees it. */
static inline void wake_waiters(weft_cond *c, bool all)
{
    if (!load_relaxed(&c->list_.first_))
        return;
    struct wake_list woken = {0};
    waitlist_close(&c->list_);
    if (all)
        waitlist_serve_all(&c->list_, 0, &woken);
    else if (waitlist_first(&c->list_))
        waitlist_serve_first(&c->list_, 0, &woken);
    waitlist_open_and_wake(&c->list_, &woken);
}

void weft_cond_signal(weft_cond *c)
{
    wake_waiters(c, false);
}

void weft_cond_broadcast(weft_cond *c)
{
    wake_waiters(c, true);
}
