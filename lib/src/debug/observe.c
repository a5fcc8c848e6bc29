#include "debug/observe.h"

#include "debug/trace.h"
#include "sched/process.h"

static void call_hook(const weft_hooks *hooks, const struct worker *w, enum event event)
{
    weft_hook_fn *hook = event == EVENT_START     ? hooks->start
                         : event == EVENT_END     ? hooks->end
                         : event == EVENT_SUSPEND ? hooks->suspend
                         : event == EVENT_RESUME  ? hooks->resume
                                                  : NULL;
    if (hook)
        hook(&(weft_job_info){w->fiber->job->name, w->fiber->id, w->index}, hooks->arg);
}

void wf_observe(struct worker *w, enum event event, const void *object)
{
    struct observers *observers = &w->scheduler->observers;
    if (load_acquire(&observers->tracing))
        wf_trace_record(&observers->lanes[w->index], w->fiber, event, object);
    const weft_hooks *hooks = load_acquire(&observers->hooks);
    if (hooks)
        call_hook(hooks, w, event);
}

void wf_observe_visit(struct weft_scheduler *s, enum event event, const void *object)
{
    if (load_acquire(&s->observers.tracing))
        wf_trace_record(&s->observers.lanes[s->worker_count], NULL, event, object);
}

void wf_observers_changed(struct weft_scheduler *s)
{
    if (load_relaxed(&s->observers.hooks) || load_relaxed(&s->observers.tracing))
        fetch_or(&s->attention, ATTEND_OBSERVERS);
    else
        fetch_and(&s->attention, ~(unsigned)ATTEND_OBSERVERS);
}

void wf_observers_free(struct weft_scheduler *s)
{
    wf_debugger_remove(s);
    wf_trace_free(s);
}

void weft_set_hooks(weft_scheduler *s, const weft_hooks *hooks)
{
    if (wf_predates_fork(s))
        return;
    latch_close(&s->observers.latch);
    store_release(&s->observers.hooks, hooks);
    wf_observers_changed(s);
    latch_open(&s->observers.latch);
}
