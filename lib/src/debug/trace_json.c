/* A recorded trace in Chrome's Trace Event Format: a thread per lane, a slice
 * for each stretch that a job runs, and a flow from each signal to its resume. */
#include <inttypes.h>
#include <stdlib.h>

#include "debug/text.h"
#include "debug/trace.h"

static bool is_signal(const struct record *record)
{
    return record->kind == RECORD_SIGNAL || record->kind == RECORD_DEADLINE;
}

/* ---- Arrows ---- */

static int by_wait_and_time(const void *left, const void *right)
{
    const struct record *a = *(const struct record *const *)left;
    const struct record *b = *(const struct record *const *)right;
    if (a->subject != b->subject)
        return a->subject < b->subject ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return is_signal(b) - is_signal(a);
}

/* A resume belongs to the last signal for the same wait. Either may be missing:
 * a job that is signalled on its way out goes on without suspending, and a trace
 * begins and ends anywhere. */
static void pair_signals_with_resumes(struct trace *trace)
{
    size_t count = 0;
    for (const struct log *log = trace->logs; log <= &trace->logs[trace->workers]; log++)
        for (struct record *record = log->records; record < log->records + log->count; record++)
            if (is_signal(record) || (record->kind == RECORD_RESUME && record->subject))
                trace->sorted[count++] = record;
    qsort(trace->sorted, count, sizeof *trace->sorted, by_wait_and_time);

    uint64_t arrows = 0;
    for (size_t i = 1; i < count; i++) {
        struct record *signal = trace->sorted[i - 1], *resume = trace->sorted[i];
        if (signal->subject == resume->subject && is_signal(signal) && !is_signal(resume))
            signal->arrow = resume->arrow = ++arrows;
    }
}

/* ---- One lane ---- */

struct pen {
    FILE *out;
    int process, thread;
    int64_t origin;
    int64_t time; /* of the last event */
    size_t depth; /* slices that are open */
};

/* Leaves the event's object open. No two events of a lane share a time, since a
 * flow finds its slice by time alone. */
static void begin_event(struct pen *pen, char phase, int64_t time)
{
    pen->time = time > pen->time ? time : pen->time + 1;
    int64_t ns = pen->time - pen->origin;
    fprintf(pen->out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ".%03d", phase,
            pen->process, pen->thread, ns / 1000, (int)(ns % 1000));
}

static void open_job(struct pen *pen, int64_t time, const char *name, uint32_t fiber)
{
    begin_event(pen, 'B', time);
    fputs(",\"cat\":\"job\",\"name\":", pen->out);
    wf_text_quote(pen->out, name);
    fprintf(pen->out, ",\"args\":{\"fiber\":%" PRIu32 "}}", fiber);
    pen->depth++;
}

static void close_slice(struct pen *pen, int64_t time)
{
    begin_event(pen, 'E', time);
    fputc('}', pen->out);
    pen->depth--;
}

static void draw_arrow(struct pen *pen, const struct record *record)
{
    if (!record->arrow)
        return;
    begin_event(pen, is_signal(record) ? 's' : 'f', record->time);
    fprintf(pen->out, ",\"cat\":\"wake\",\"name\":\"wake\",\"id\":%" PRIu64 "%s}", record->arrow,
            is_signal(record) ? "" : ",\"bp\":\"e\"");
}

/* An arrow must start in a slice, so a signal that no job gave gets its own. */
static void write_signal(struct pen *pen, const struct record *record)
{
    bool own_slice = record->arrow && (record->kind == RECORD_DEADLINE || pen->depth == 0);
    if (own_slice) {
        begin_event(pen, 'B', record->time);
        fprintf(pen->out, ",\"cat\":\"wake\",\"name\":\"%s\"}",
                record->kind == RECORD_DEADLINE ? "deadline" : "signal");
        pen->depth++;
    }
    draw_arrow(pen, record);
    if (own_slice)
        close_slice(pen, record->time);
}

/* The jobs whose waits run this one leave the worker with it. */
static void write_suspend(struct pen *pen, const struct record *record)
{
    begin_event(pen, 'E', record->time);
    fprintf(pen->out, ",\"args\":{\"suspends in\":\"%s\"",
            record->call ? record->call : "weft_yield");
    if (record->subject)
        fprintf(pen->out, ",\"object\":\"%#" PRIx64 "\"", record->subject);
    fputs("}}", pen->out);
    for (pen->depth--; pen->depth > 0;)
        close_slice(pen, record->time);
}

/* A job's counter drops just after its end, and those signals are still its own.
 * Returns the last record used. */
static const struct record *write_end(struct pen *pen, const struct record *end,
                                      const struct record *limit)
{
    const struct record *last = end;
    while (last + 1 < limit && last[1].kind == RECORD_SIGNAL && !last[1].job)
        draw_arrow(pen, ++last);
    close_slice(pen, end->time);
    if (end->outer && pen->depth == 0)
        open_job(pen, end->time, end->outer, end->fiber);
    return last;
}

/* The first record tells which job was running when the trace began. */
static void open_running_job(struct pen *pen, const struct record *first)
{
    const char *name = first->kind == RECORD_START    ? first->outer
                       : first->kind == RECORD_RESUME ? NULL
                                                      : first->job;
    if (name)
        open_job(pen, pen->origin, name, first->fiber);
}

static void write_log(struct pen *pen, const struct log *log, int64_t stop)
{
    const struct record *limit = log->records + log->count;
    if (log->count > 0)
        open_running_job(pen, log->records);
    for (const struct record *record = log->records; record < limit; record++) {
        if (record->kind == RECORD_START || record->kind == RECORD_RESUME)
            open_job(pen, record->time, record->job, record->fiber);
        if (record->kind == RECORD_RESUME)
            draw_arrow(pen, record);
        else if (record->kind == RECORD_END)
            record = write_end(pen, record, limit);
        else if (record->kind == RECORD_SUSPEND)
            write_suspend(pen, record);
        else if (is_signal(record))
            write_signal(pen, record);
    }
    while (pen->depth > 0)
        close_slice(pen, log->dropped ? pen->time : stop);
    if (log->dropped) {
        begin_event(pen, 'i', pen->time);
        fprintf(pen->out, ",\"s\":\"t\",\"name\":\"full: %" PRIu64 " events dropped\"}",
                log->dropped);
    }
}

static void name_lane(const struct pen *pen, int lane, int workers)
{
    fprintf(pen->out, ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"thread_name\",",
            pen->process, pen->thread);
    if (lane < workers)
        fprintf(pen->out, "\"args\":{\"name\":\"worker %d\"}}", lane);
    else
        fputs("\"args\":{\"name\":\"other threads\"}}", pen->out);
}

void wf_trace_write(struct trace *trace, FILE *out)
{
    pair_signals_with_resumes(trace);
    int process = wf_process_id();
    uint64_t dropped = 0;
    fprintf(out,
            "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"tid\":1,\"name\":\"process_name\","
            "\"args\":{\"name\":\"weft\"}}",
            process);
    for (int lane = 0; lane <= trace->workers; lane++) {
        const struct log *log = &trace->logs[lane];
        /* Viewers take thread 0 for the kernel's idle task. */
        struct pen pen = {out, process, lane + 1, trace->start, trace->start - 1, 0};
        if (lane < trace->workers || log->count > 0)
            name_lane(&pen, lane, trace->workers);
        write_log(&pen, log, trace->stop);
        dropped += log->dropped;
    }
    fprintf(out,
            "\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"start_ns\":%" PRId64
            ",\"dropped_events\":%" PRIu64 "}}\n",
            trace->start, dropped);
}
