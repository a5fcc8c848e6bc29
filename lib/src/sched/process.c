#include "sched/process.h"

#include "os/fatal.h"
#include "sched/counter.h"
#include "sched/life.h"
#include "sched/share.h"
#include "sched/worker.h"

/* Written only in the child of a fork, while it has one thread. */
static unsigned generation;

void wf_scheduler_after_fork(void)
{
    generation++;
    wf_counter_after_fork();
    /* A job that forked is a plain thread in the child. If it ends there, the
     * worker's next choice aborts. */
    struct worker *w = current_worker();
    if (w) {
        w->scheduler->forked = true;
        wf_ring(w, BELL_LOOK);
    }
    wf_worker_forget();
}

void wf_process_adopt(struct weft_scheduler *s)
{
    s->process_generation = generation;
}

bool wf_predates_fork(const struct weft_scheduler *s)
{
    return s->process_generation != generation;
}

void wf_fatal_after_fork(void)
{
    wf_fatal("this scheduler was created before a fork, and the child cannot run its jobs: "
             "call exec or _exit there, or create a new scheduler");
}
