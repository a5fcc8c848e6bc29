#include "debug/trace.h"

#include <stdlib.h>
#include <string.h>

#include "debug/text.h"
#include "sched/sched.h"

#define DEFAULT_MAX_EVENTS 1000000

/* ---- Recording ---- */

static const char *name_of(const struct job *job)
{
    return !job ? NULL : job->name ? job->name : "job";
}

static void describe_job(struct record *record, const struct fiber *fiber, enum event event)
{
    const struct waiter *waiter = fiber->waiter;
    if (event == EVENT_SUSPEND) {
        record->kind = RECORD_SUSPEND;
        record->call = waiter ? waiter->call : NULL;
        record->subject = waiter ? (uintptr_t)waiter->object : 0;
    } else if (event == EVENT_RESUME) {
        record->kind = RECORD_RESUME;
        record->subject = (uintptr_t)waiter;
    } else {
        record->kind = event == EVENT_START ? RECORD_START : RECORD_END;
        record->outer = name_of(fiber->job->outer);
    }
}

static void describe(struct record *record, const struct fiber *fiber, enum event event,
                     const void *object)
{
    *record = (struct record){.time = wf_now(), .kind = RECORD_SIGNAL};
    if (event == EVENT_WAKE) {
        const struct waiter *waiter = object;
        record->subject = (uintptr_t)waiter;
        if (load_relaxed(&waiter->claim) == CLAIMED_BY_DEADLINE)
            record->kind = RECORD_DEADLINE;
    }
    if (!fiber || !fiber->job)
        return;
    record->job = name_of(fiber->job);
    record->fiber = (uint32_t)fiber->id;
    if (event != EVENT_WAKE)
        describe_job(record, fiber, event);
}

void wf_trace_record(struct lane *lane, const struct fiber *fiber, enum event event,
                     const void *object)
{
    struct log *log = &lane->log;
    if (event == EVENT_PASS)
        return;
    latch_close(&lane->latch);
    if (log->count < lane->capacity)
        describe(&log->records[log->count++], fiber, event, object);
    else
        log->dropped++;
    latch_open(&lane->latch);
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
    size_t head = sizeof(struct trace) + lanes * sizeof(struct log);
    size_t per_event = lanes * (sizeof(struct record) + sizeof(struct record *));
    if (max_events > (SIZE_MAX - head) / per_event)
        return NULL;
    size_t size = head + max_events * per_event;
    struct trace *trace = wf_map(size);
    if (!trace)
        return NULL;
    struct record *records = (struct record *)&trace->logs[lanes];
    for (size_t i = 0; i < lanes; i++, records += max_events)
        trace->logs[i].records = records;
    trace->sorted = (struct record **)records;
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
    if (out)
        wf_trace_write(trace, out);
    wf_unmap(trace, trace->size);
    return out && !wf_text_flush(out) ? -EIO : 0;
}

void wf_trace_free(struct observers *observers)
{
    if (observers->trace)
        wf_unmap(observers->trace, observers->trace->size);
    wf_free_aligned(observers->lanes);
}
