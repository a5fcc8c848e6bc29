/* A recorded trace in Chrome's Trace Event Format: a thread per lane, a slice
 * for each stretch that a job runs, and a flow for each arrow. */
#include <inttypes.h>

#include "debug/text.h"
#include "debug/trace.h"

struct pen {
    FILE *out;
    int process, thread;
    int64_t origin;
    int64_t time; /* of the last event */
    size_t depth; /* slices that are open */
    const struct tips *tips;
    size_t tip; /* the first that is not of an earlier record */
};

/* A flow finds its slice by time alone, so it must not share one with a slice's edge. */
static void advance(struct pen *pen, int64_t time)
{
    pen->time = time > pen->time ? time : pen->time + 1;
}

/* These two leave the event's object open. */
static void begin_event_now(const struct pen *pen, char phase)
{
    int64_t ns = pen->time - pen->origin;
    fprintf(pen->out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ".%03d", phase,
            pen->process, pen->thread, ns / 1000, (int)(ns % 1000));
}

static void begin_event(struct pen *pen, char phase, int64_t time)
{
    advance(pen, time);
    begin_event_now(pen, phase);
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

/* ---- Arrows ---- */

/* The pen only moves forwards. */
static bool find_tips(struct pen *pen, const struct record *record)
{
    const struct tips *tips = pen->tips;
    while (pen->tip < tips->count && tips->all[pen->tip].record < record)
        pen->tip++;
    return pen->tip < tips->count && tips->all[pen->tip].record == record;
}

/* Those of a record that lie `outside` its job, or the others. */
static void draw_tips(struct pen *pen, const struct record *record, bool outside)
{
    static const char *const names[] = {"kick", "wake", "wait", "resume"};
    bool at_an_edge = record->event == EVENT_START || record->event == EVENT_END;
    const struct tip *previous = NULL;
    find_tips(pen, record);
    for (size_t i = pen->tip; i < pen->tips->count && pen->tips->all[i].record == record; i++) {
        const struct tip *tip = &pen->tips->all[i];
        if (outside != (at_an_edge && tip->kind == ARROW_RESUME))
            continue;
        if (!previous || previous->is_head != tip->is_head)
            advance(pen, record->time);
        previous = tip;
        begin_event_now(pen, tip->is_head ? 'f' : 's');
        fprintf(pen->out, ",\"cat\":\"%s\",\"name\":\"%s\",\"id\":%" PRIu64 "%s}", names[tip->kind],
                names[tip->kind], (uint64_t)tip->arrow, tip->is_head ? ",\"bp\":\"e\"" : "");
    }
}

/* An arrow must start and end in a slice, so what no job did gets its own. */
static void write_mark(struct pen *pen, const struct record *record)
{
    if (!find_tips(pen, record))
        return;
    bool own_slice = record->by_deadline || pen->depth == 0;
    if (own_slice) {
        bool waits = record->event == EVENT_TAKE || record->event == EVENT_REACH;
        begin_event(pen, 'B', record->time);
        fprintf(pen->out, ",\"cat\":\"wake\",\"name\":\"%s\"}",
                record->by_deadline ? "deadline"
                : waits             ? "wait"
                                    : "signal");
        pen->depth++;
    }
    draw_tips(pen, record, false);
    if (own_slice)
        close_slice(pen, record->time);
}

/* ---- One lane ---- */

/* The jobs whose waits run this one leave the worker with it. */
static void write_suspend(struct pen *pen, const struct record *record, bool pauses)
{
    draw_tips(pen, record, false);
    begin_event(pen, 'E', record->time);
    fprintf(pen->out, ",\"args\":{\"suspends in\":\"%s\"",
            record->call ? record->call
            : pauses     ? "a boundary"
                         : "weft_yield");
    if (record->subject)
        fprintf(pen->out, ",\"object\":\"%#" PRIx64 "\"", record->subject);
    fputs("}}", pen->out);
    for (pen->depth--; pen->depth > 0;)
        close_slice(pen, record->time);
}

/* A job's counter drops just after its end, and those wakes are still its own.
 * Returns the last record used. */
static const struct record *write_end(struct pen *pen, const struct record *end,
                                      const struct record *limit)
{
    const struct record *last = end;
    draw_tips(pen, end, false);
    while (last + 1 < limit && !last[1].job && !last[1].by_deadline)
        draw_tips(pen, ++last, false);
    close_slice(pen, end->time);
    if (end->outer && pen->depth == 0)
        open_job(pen, end->time, end->outer, end->fiber);
    if (last == end)
        draw_tips(pen, end, true);
    return last;
}

/* A job may have started or resumed unrecorded, while the trace was being switched on. */
static void open_running_job(struct pen *pen, const struct record *record, int64_t since)
{
    const char *name = record->event == EVENT_START    ? record->outer
                       : record->event == EVENT_RESUME ? NULL
                                                       : record->job;
    if (name && pen->depth == 0)
        open_job(pen, since, name, record->fiber);
}

static void write_log(struct pen *pen, const struct log *log, int64_t stop)
{
    const struct record *limit = log->records + log->count;
    for (const struct record *record = log->records; record < limit; record++) {
        open_running_job(pen, record, record == log->records ? pen->origin : record->time);
        if (record->event == EVENT_START || record->event == EVENT_RESUME) {
            draw_tips(pen, record, true);
            open_job(pen, record->time, record->job, record->fiber);
            draw_tips(pen, record, false);
        } else if (record->event == EVENT_END) {
            record = write_end(pen, record, limit);
        } else if (record->event == EVENT_SUSPEND) {
            write_suspend(pen, record, record > log->records && record[-1].event == EVENT_PAUSE);
        } else {
            write_mark(pen, record);
        }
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

void wf_trace_write(const struct trace *trace, const struct tips *tips, FILE *out)
{
    struct pen pen = {.out = out, .process = wf_process_id(), .origin = trace->start, .tips = tips};
    uint64_t dropped = 0;
    fprintf(out,
            "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"tid\":1,\"name\":\"process_name\","
            "\"args\":{\"name\":\"weft\"}}",
            pen.process);
    for (int lane = 0; lane <= trace->workers; lane++) {
        const struct log *log = &trace->logs[lane];
        pen.thread = lane + 1; /* viewers take thread 0 for the kernel's idle task */
        pen.time = trace->start - 1;
        if (lane < trace->workers || log->count > 0)
            name_lane(&pen, lane, trace->workers);
        write_log(&pen, log, trace->stop);
        dropped += log->dropped;
    }
    fprintf(out,
            "\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"start_ns\":%" PRId64
            ",\"dependencies\":\"all\",\"dropped_events\":%" PRIu64 "}}\n",
            trace->start, dropped);
}
