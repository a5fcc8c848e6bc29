#include "observe.h"

void wf_observe(struct worker *w, enum event event, const void *object)
{
    (void)object;
    const weft_hooks *hooks = load_acquire(&w->scheduler->hooks);
    if (!hooks || event == EVENT_SIGNAL)
        return;
    weft_hook_fn *const by_event[] = {hooks->start, hooks->end, hooks->suspend, hooks->resume};
    weft_job_info info = {.name = w->fiber->job->name, .fiber = w->fiber->id, .worker = w->index};
    if (by_event[event])
        by_event[event](&info, hooks->arg);
}

void wf_observers_free(struct weft_scheduler *s)
{
    (void)s;
}

void weft_set_hooks(weft_scheduler *s, const weft_hooks *hooks)
{
    store_release(&s->hooks, hooks);
    if (hooks)
        fetch_or(&s->attention, ATTEND_OBSERVERS);
    else
        fetch_and(&s->attention, ~(unsigned)ATTEND_OBSERVERS);
}
