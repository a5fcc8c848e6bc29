#include "debug/trace.h"

#include <stdlib.h>
#include <string.h>

#include "debug/text.h"
#include "sched/sched.h"
#include "sync/progress.h"

#define DEFAULT_MAX_EVENTS 1000000

/* ---- Recording ---- */

static const char *name_of(const struct job *job)
{
    return !job ? NULL : job->name ? job->name : "job";
}

/* `w` is NULL for any thread that is no worker of `s`. */
static void add_record(const weft_scheduler *s, const struct worker *w, struct record *record)
{
    const struct fiber *fiber = w ? fiber_of(w) : NULL;
    if (fiber && fiber->job) {
        record->job = name_of(fiber->job);
        record->fiber = (uint32_t)fiber->id;
    }
    struct lane *lane =
        &parts_of(s)->observers->lanes[w ? index_of_worker(w) : wf_count_workers(s)];
    struct log *log = &lane->log;
    latch_close(&lane->latch);
    if (log->count < lane->capacity) {
        record->time = wf_now();
        log->records[log->count++] = *record;
    } else {
        log->dropped++;
    }
    latch_open(&lane->latch);
}

void wf_trace_observe(weft_scheduler *s, const struct worker *w, enum event event,
                      const void *object)
{
    struct record record = {.event = (uint8_t)event, .subject = (uintptr_t)object};
    if (event == EVENT_WAKE) {
        const struct waiter *waiter = object;
        record.by_deadline = load_relaxed(&waiter->claim) == CLAIMED_BY_DEADLINE;
    } else if (event == EVENT_RESUME) {
        record.subject = (uintptr_t)fiber_of(w)->waiter;
    } else if (event == EVENT_SUSPEND) {
        const struct waiter *waiter = fiber_of(w)->waiter;
        record.call = waiter ? waiter->call : NULL;
        record.subject = waiter ? (uintptr_t)waiter->object : 0;
    } else {
        const weft_call_ *call = object;
        record.outer = name_of(fiber_of(w)->job->outer);
        if (event == EVENT_START)
            record.subject = SUBJECT(call->fn, call->arg);
        else
            record.value = INT64_MAX; /* any wait for its counter may need a job's end */
    }
    add_record(s, w, &record);
}

/* The schedulers that are being traced. A plain thread belongs to none, so all hear of it. */
static struct {
    uint64_t latch;
    struct observers *first;
} traced;

static void record_note(enum event event, uint64_t subject, int64_t value)
{
    struct record record = {.event = (uint8_t)event, .subject = subject, .value = value};
    const struct worker *w = current_worker();
    if (w) {
        if (load_acquire(&parts_of(scheduler_of(w))->observers->tracing))
            add_record(scheduler_of(w), w, &record);
        return;
    }
    latch_close(&traced.latch);
    for (const struct observers *each = traced.first; each; each = each->next_traced)
        add_record(each->scheduler, NULL, &record);
    latch_open(&traced.latch);
}

static void set_traced(struct observers *observers, bool on)
{
    latch_close(&traced.latch);
    struct observers **link = &traced.first;
    while (*link && *link != observers)
        link = &(*link)->next_traced;
    *link = on ? observers : observers->next_traced;
    observers->next_traced = NULL;
    store_relaxed(&wf_tracer, traced.first ? record_note : NULL);
    latch_open(&traced.latch);
}

void wf_trace_after_fork(void)
{
    traced.first = NULL;
    wf_tracer = NULL;
    latch_open(&traced.latch);
}

/* ---- Starting and stopping, with the observers' lock ---- */

static struct log swap_log(struct lane *lane, struct record *records, size_t capacity)
{
    latch_close(&lane->latch);
    struct log old = lane->log;
    lane->log = (struct log){.records = records};
    lane->capacity = capacity;
    latch_open(&lane->latch);
    return old;
}

/* Only the pages that are written to take memory. */
static struct trace *reserve_trace(int workers, size_t max_events)
{
    size_t lanes = (size_t)workers + 1;
    size_t rest = sizeof(struct trace) + lanes * sizeof(struct log);
    size_t per_event = lanes * sizeof(struct record);
    rest += sizeof(struct record); /* so that the last one has a blank one after it */
    if (max_events > (SIZE_MAX - rest) / per_event)
        return NULL;
    size_t size = rest + max_events * per_event;
    struct trace *trace = wf_map(size);
    if (!trace)
        return NULL;
    struct record *records = (struct record *)&trace->logs[lanes];
    for (size_t i = 0; i < lanes; i++, records += max_events)
        trace->logs[i].records = records;
    trace->size = size;
    trace->workers = workers;
    return trace;
}

static int start(struct weft_scheduler *s, size_t max_events)
{
    struct observers *observers = parts_of(s)->observers;
    if (observers->trace)
        return -EBUSY;
    if (!observers->lanes) {
        size_t size = ((size_t)wf_count_workers(s) + 1) * sizeof(struct lane);
        observers->lanes = wf_allocate_aligned(_Alignof(struct lane), size);
        if (!observers->lanes)
            return -ENOMEM;
        memset(observers->lanes, 0, size);
    }
    struct trace *trace = observers->trace = reserve_trace(wf_count_workers(s), max_events);
    if (!trace)
        return -ENOMEM;
    trace->start = wf_now();
    for (int i = 0; i <= wf_count_workers(s); i++)
        swap_log(&observers->lanes[i], trace->logs[i].records, max_events);
    store_release(&observers->tracing, true);
    set_traced(observers, true);
    wf_progress_watch_all();
    wf_observers_changed(s);
    return 0;
}

static struct trace *stop(struct weft_scheduler *s)
{
    struct observers *observers = parts_of(s)->observers;
    struct trace *trace = observers->trace;
    if (!trace)
        return NULL;
    observers->trace = NULL;
    store_release(&observers->tracing, false);
    set_traced(observers, false);
    wf_observers_changed(s);
    for (int i = 0; i <= wf_count_workers(s); i++)
        trace->logs[i] = swap_log(&observers->lanes[i], NULL, 0);
    trace->stop = wf_now();
    return trace;
}

int weft_trace_start(weft_scheduler *s, size_t max_events)
{
    if (!s)
        return -EINVAL;
    if (wf_predates_fork(s))
        return -ECHILD;
    wf_lock(&parts_of(s)->observers->lock);
    int error = start(s, max_events ? max_events : DEFAULT_MAX_EVENTS);
    wf_unlock(&parts_of(s)->observers->lock);
    return error;
}

int weft_trace_stop(weft_scheduler *s, FILE *out)
{
    if (!s)
        return -EINVAL;
    if (wf_predates_fork(s))
        return -ECHILD;
    wf_lock(&parts_of(s)->observers->lock);
    struct trace *trace = stop(s);
    wf_unlock(&parts_of(s)->observers->lock);
    if (!trace)
        return -EINVAL;
    struct tips tips = {0};
    int error = out && !wf_trace_find_arrows(trace, &tips) ? -ENOMEM : 0;
    if (out && !error) {
        wf_trace_write(trace, &tips, out);
        error = wf_text_flush(out) ? 0 : -EIO;
    }
    free(tips.all);
    wf_unmap(trace, trace->size);
    return error;
}

void wf_trace_free(struct observers *observers)
{
    if (observers->trace) {
        set_traced(observers, false);
        wf_unmap(observers->trace, observers->trace->size);
    }
    wf_free_aligned(observers->lanes);
}
