/* Recording a trace (trace.c), finding its arrows (trace_arrows.c), and writing it out
 * (trace_json.c). */
#ifndef WEFT_TRACE_H
#define WEFT_TRACE_H

#include "debug/observe.h"

struct record {
    int64_t time;
    const char *job; /* the innermost; NULL if there is none */
    union {
        const char *outer; /* start and end: the job whose wait runs this one, or NULL */
        const char *call;  /* suspend: NULL for a yield */
    };
    uint64_t subject; /* these two are as `enum event` says */
    int64_t value;
    const struct record *start; /* of its job, if the trace has that; set with the arrows */
    uint32_t fiber;
    uint8_t event;
    bool by_deadline;  /* of a wake */
    bool ended_a_wait; /* of a fall; set with the arrows */
};

/* The records of one worker, or of all other threads, in the order of their times. */
struct log {
    struct record *records;
    size_t count;
    uint64_t dropped;
};

/* Lasts as long as the scheduler, so a writer that comes too late finds it without a log. */
struct lane {
    OWN_LINES uint64_t latch; /* guards the rest; on a worker's, only start and stop contend */
    struct log log;
    size_t capacity;
};

/* One mapping, from start to stop. The records follow, log after log. */
struct trace {
    size_t size;
    int64_t start, stop;
    int workers;
    struct log logs[]; /* workers + 1 */
};

/* As services.observe, while the scheduler is being traced. */
void wf_trace_observe(weft_scheduler *s, const struct worker *w, enum event event,
                      const void *object);
void wf_trace_after_fork(void);
void wf_trace_free(struct observers *observers);

enum arrow_kind { ARROW_KICK, ARROW_WAKE, ARROW_WAIT, ARROW_RESUME };

/* The tail or the head of an arrow. One that resumes an outer job lies outside the inner one: it
 * leaves just before that starts, and arrives just after it ends. */
struct tip {
    const struct record *record;
    size_t arrow; /* which the two tips share */
    uint8_t kind;
    bool is_head;
};

/* In the order of the records, and for each record heads first. */
struct tips {
    struct tip *all;
    size_t count;
};

/* Returns false when memory runs out. Either way the caller frees `tips->all`. */
bool wf_trace_find_arrows(struct trace *trace, struct tips *tips);

void wf_trace_write(const struct trace *trace, const struct tips *tips, FILE *out);

#endif
