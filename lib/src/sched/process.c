#include "sched/process.h"

#include "debug/observe.h"
#include "os/fatal.h"

/* Written only in the child of a fork, while it has one thread. */
static unsigned generation;

static void in_child(void)
{
    generation++;
    wf_debugger_after_fork();
    /* A job that forked is a plain thread in the child. If it ends there, the
     * worker's next choice aborts. */
    struct worker *w = current_worker();
    if (w)
        fetch_or(&w->scheduler->attention, ATTEND_FORKED);
    wf_worker = NULL;
}

int wf_process_adopt(struct weft_scheduler *s)
{
    if (!wf_on_fork(in_child))
        return -ENOMEM;
    s->process_generation = generation;
    return 0;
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
