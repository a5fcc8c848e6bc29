/* Time, and waits for nothing else. */
#include "sched/sched.h"

int64_t weft_now(void)
{
    return wf_now();
}

void weft_sleep_until(int64_t deadline)
{
    struct worker *w = current_worker();
    if (deadline_has_passed(deadline)) {
        if (w)
            weft_yield(); /* or a loop of short sleeps would keep the worker to itself */
        return;
    }
    struct waiter waiter;
    waiter_init_unpolled(&waiter, w, "weft_sleep", NULL, deadline);
    wf_park(w, &waiter);
}

void weft_sleep(int64_t ns)
{
    int64_t deadline;
    weft_sleep_until(__builtin_add_overflow(wf_now(), ns, &deadline) ? WEFT_FOREVER : deadline);
}
