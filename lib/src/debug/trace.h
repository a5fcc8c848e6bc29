/* Recording a trace (trace.c) and writing it out (trace_json.c). */
#ifndef WEFT_TRACE_H
#define WEFT_TRACE_H

#include "debug/observe.h"

enum record_kind {
    RECORD_START,
    RECORD_END,
    RECORD_SUSPEND,
    RECORD_RESUME,
    RECORD_SIGNAL,
    RECORD_DEADLINE, /* a signal that a timer gave */
};

struct record {
    int64_t time;
    const char *job; /* the innermost; NULL if there is none */
    union {
        const char *outer; /* start and end: the job whose wait runs this one, or NULL */
        const char *call;  /* suspend: NULL for a yield */
        uint64_t arrow;    /* signal and resume: filled in by the writer; 0 means none */
    };
    /* Suspend: the awaited object. Signal and resume: what names the wait, or 0. */
    uint64_t subject;
    uint32_t fiber;
    uint8_t kind;
};

/* The records of one worker, or of all other threads, in the order of their times. */
struct log {
    struct record *records;
    size_t count;
    uint64_t dropped;
};

/* Lasts as long as the scheduler, so a writer that comes too late finds it without a log. */
struct lane {
    OWN_LINES uint64_t latch; /* guards the rest, and is contended only by start and stop */
    struct log log;
    size_t capacity;
};

/* One mapping, from start to stop. */
struct trace {
    size_t size;
    int64_t start, stop;
    int workers;
    struct record **sorted; /* room for a pointer to each record */
    struct log logs[];      /* workers + 1 */
};

/* `fiber` is NULL on the lane of the other threads. */
void wf_trace_record(struct lane *lane, const struct fiber *fiber, enum event event,
                     const void *object);
void wf_trace_free(struct observers *observers);

void wf_trace_write(struct trace *trace, FILE *out);

#endif
