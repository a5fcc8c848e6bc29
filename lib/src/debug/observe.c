#include "debug/observe.h"

#include "debug/trace.h"
#include "sched/sched.h"

static void call_hook(const weft_hooks *hooks, const struct worker *w, enum event event)
{
    weft_hook_fn *hook = event == EVENT_START     ? hooks->start
                         : event == EVENT_END     ? hooks->end
                         : event == EVENT_SUSPEND ? hooks->suspend
                         : event == EVENT_RESUME  ? hooks->resume
                                                  : NULL;
    if (hook)
        hook(&(weft_job_info){fiber_of(w)->job->name, fiber_of(w)->id, index_of_worker(w)},
             hooks->arg);
}

void wf_observe(weft_scheduler *s, struct worker *w, enum event event, const void *object)
{
    struct observers *observers = parts_of(s)->observers;
    if (load_acquire(&observers->tracing))
        wf_trace_observe(s, w, event, object);
    const weft_hooks *hooks = load_acquire(&observers->hooks);
    if (hooks && w)
        call_hook(hooks, w, event);
}

void wf_observers_changed(struct weft_scheduler *s)
{
    const struct observers *observers = parts_of(s)->observers;
    wf_set_observed(s, load_relaxed(&observers->hooks) || load_relaxed(&observers->tracing));
}

void wf_observers_free(struct observers *observers)
{
    wf_debugger_remove(observers);
    wf_trace_free(observers);
}

void weft_set_hooks(weft_scheduler *s, const weft_hooks *hooks)
{
    if (wf_predates_fork(s))
        return;
    wf_lock(&parts_of(s)->observers->lock);
    store_release(&parts_of(s)->observers->hooks, hooks);
    wf_observers_changed(s);
    wf_unlock(&parts_of(s)->observers->lock);
}
