/* What depended on what. A job records only its own side of each dependency, so that tracing
 * shares nothing between workers. Here the sides are brought together, by sorting. */
#include <stdlib.h>

#include "debug/trace.h"

/* A wait gets an arrow from each fall that no earlier wait has needed, and from so many others.
 * Arrows from all would be quadratic where many wait for many. */
enum { SHARED_FALLS = 16 };

#define ORDER(a, b) ((a) < (b) ? -1 : (a) > (b))

struct finder {
    struct trace *trace;
    struct record **sorted; /* these two have room for every record */
    size_t *stack;
    struct tips *tips;
    size_t capacity;
    bool failed;
};

static void add_arrow(struct finder *f, const struct record *from, const struct record *to,
                      enum arrow_kind kind)
{
    struct tips *tips = f->tips;
    if (tips->count == f->capacity && !f->failed) {
        f->capacity = 2 * f->capacity + 64;
        struct tip *all = realloc(tips->all, f->capacity * sizeof *all);
        f->failed = !all;
        tips->all = all ? all : tips->all;
    }
    if (f->failed)
        return;
    size_t arrow = tips->count / 2 + 1;
    tips->all[tips->count++] = (struct tip){from, arrow, (uint8_t)kind, false};
    tips->all[tips->count++] = (struct tip){to, arrow, (uint8_t)kind, true};
}

static bool of_one_job(const struct record *a, const struct record *b)
{
    return a->job && b->job && a->fiber == b->fiber && a->start == b->start;
}

static bool receives(const struct record *r)
{
    return r->event == EVENT_START || r->event == EVENT_RESUME || r->event == EVENT_TAKE ||
           r->event == EVENT_REACH;
}

/* ---- Sorting ---- */

static int by_fiber(const void *left, const void *right)
{
    const struct record *a = *(struct record *const *)left, *b = *(struct record *const *)right;
    return a->fiber != b->fiber ? ORDER(a->fiber, b->fiber)
           : a->time != b->time ? ORDER(a->time, b->time)
                                : ORDER(a, b);
}

static int by_subject(const void *left, const void *right)
{
    const struct record *a = *(struct record *const *)left, *b = *(struct record *const *)right;
    return a->subject != b->subject     ? ORDER(a->subject, b->subject)
           : a->time != b->time         ? ORDER(a->time, b->time)
           : receives(a) != receives(b) ? receives(a) - receives(b)
                                        : ORDER(a, b);
}

typedef void group_fn(struct finder *f, struct record **records, size_t count);

/* Passes `connect` the records of some events, in time order: of one fiber, or of one subject. */
static void for_each_group(struct finder *f, unsigned events, bool of_fiber, group_fn *connect)
{
    size_t count = 0;
    for (struct log *log = f->trace->logs; log <= &f->trace->logs[f->trace->workers]; log++)
        for (struct record *r = log->records; r < log->records + log->count; r++)
            if (events >> r->event & 1 && (of_fiber ? r->job != NULL : r->subject != 0))
                f->sorted[count++] = r;
    struct record **all = f->sorted;
    qsort(all, count, sizeof *all, of_fiber ? by_fiber : by_subject);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && (of_fiber ? all[end]->fiber == all[first]->fiber
                                        : all[end]->subject == all[first]->subject))
            end++;
        connect(f, all + first, end - first);
    }
}

/* ---- From each stretch of a job to its next ---- */

static void connect_stretches(struct finder *f, struct record **records, size_t count)
{
    size_t depth = 0, suspended = 0; /* the index after the last suspend */
    for (size_t i = 0; i < count; i++) {
        struct record *r = records[i];
        if (r->event == EVENT_START)
            f->stack[depth++] = i;
        r->start = depth > 0 ? records[f->stack[depth - 1]] : NULL;
        if (r->event == EVENT_SUSPEND)
            suspended = i + 1;
        else if (r->event == EVENT_RESUME && i > 0 && suspended == i)
            add_arrow(f, records[i - 1], r, ARROW_RESUME);
        else if (r->event == EVENT_END && depth > 0 && f->stack[--depth] < suspended && r->outer)
            add_arrow(f, r->start, r, ARROW_RESUME);
    }
}

/* ---- Kicks, wakes, tokens and items ---- */

/* For a start, the counter that its job was kicked after, or 0. */
static uint64_t counter_before(const struct record *kick)
{
    return kick && kick[1].event == EVENT_AFTER ? kick[1].subject : 0;
}

/* Things of one subject are alike, so any will do. The newest is never one that was lost. */
static void connect_takers(struct finder *f, struct record **records, size_t count)
{
    for (size_t i = 0, depth = 0; i < count; i++) {
        struct record *r = records[i];
        if (!receives(r)) {
            f->stack[depth++] = i;
            continue;
        }
        struct record *giver = depth > 0 ? records[f->stack[depth - 1]] : NULL;
        if (giver && --giver->value <= 0)
            depth--;
        if (giver && !of_one_job(giver, r))
            add_arrow(f, giver, r,
                      r->event == EVENT_START      ? ARROW_KICK
                      : giver->event == EVENT_WAKE ? ARROW_WAKE
                                                   : ARROW_WAIT);
        if (r->event == EVENT_START)
            r->subject = counter_before(giver); /* it now counts as a wait for zero */
    }
}

/* ---- Counters and progress, whether the wait suspended or not ---- */

/* The stack holds the falls that no later one began above. Returns how many began above `value`. */
static size_t count_above(const struct finder *f, struct record *const *falls, size_t depth,
                          int64_t value)
{
    size_t low = 0;
    while (low < depth) {
        size_t middle = low + (depth - low) / 2;
        if (falls[f->stack[middle]]->value > value)
            low = middle + 1;
        else
            depth = middle;
    }
    return low;
}

/* `falls[last]` brought the count to what the wait wanted. Those from `unneeded` on are new. */
static void connect_wait(struct finder *f, struct record **falls, size_t last, size_t unneeded,
                         const struct record *wait)
{
    const struct record *later = wait;
    for (size_t i = last + 1; i-- > 0 && (i >= unneeded || last - i < SHARED_FALLS);) {
        if (i < last && falls[i]->ended_a_wait && wait->value == 0)
            break; /* the counter has been used again since */
        if (!of_one_job(falls[i], later) && !of_one_job(falls[i], wait))
            add_arrow(f, later = falls[i], wait, ARROW_WAIT);
    }
    falls[last]->ended_a_wait |= wait->value == 0;
}

static void connect_waits(struct finder *f, struct record **records, size_t count)
{
    size_t falls = 0, depth = 0, unneeded = 0; /* the falls gather at the front */
    int64_t level = 0;                         /* of a progress */
    for (size_t i = 0; i < count; i++) {
        struct record *r = records[i];
        if (r->event == EVENT_RISE) { /* as a fall, from where it was, or from 0 if it is new */
            int64_t from = level > r->value ? level : 0;
            level = r->value;
            r->value = from;
        }
        size_t above = count_above(f, records, depth, r->value);
        if (!receives(r)) {
            f->stack[above] = falls;
            depth = above + 1;
            records[falls++] = r;
        } else if (above > 0) {
            size_t last = f->stack[above - 1];
            connect_wait(f, records, last, unneeded, r);
            unneeded = last + 1 > unneeded ? last + 1 : unneeded;
        }
    }
}

/* ---- All of them ---- */

static int by_record(const void *left, const void *right)
{
    const struct tip *a = left, *b = right;
    return a->record != b->record     ? ORDER(a->record, b->record)
           : a->is_head != b->is_head ? b->is_head - a->is_head
                                      : ORDER(a->arrow, b->arrow);
}

static void sort_tips(struct tips *tips)
{
    if (tips->count > 0)
        qsort(tips->all, tips->count, sizeof *tips->all, by_record);
}

/* The other threads count as one, so what they start comes after what they have waited for. */
static void connect_other_threads(struct finder *f)
{
    const struct record *first = f->trace->logs[f->trace->workers].records, *wait = NULL;
    sort_tips(f->tips);
    for (size_t i = 0, count = f->tips->count; i < count; i++) {
        const struct tip tip = f->tips->all[i];
        if (tip.record < first || (i > 0 && f->tips->all[i - 1].record == tip.record))
            continue;
        if (wait)
            add_arrow(f, wait, tip.record, ARROW_RESUME);
        wait = tip.is_head ? tip.record : wait;
    }
}

bool wf_trace_find_arrows(struct trace *trace, struct tips *tips)
{
    enum {
        HANDED = 1 << EVENT_GIVE | 1 << EVENT_WAKE | 1 << EVENT_TAKE | 1 << EVENT_RESUME,
        COUNTED = 1 << EVENT_FALL | 1 << EVENT_RISE | 1 << EVENT_END | 1 << EVENT_REACH,
    };
    size_t count = 1;
    for (int lane = 0; lane <= trace->workers; lane++)
        count += trace->logs[lane].count;
    struct finder f = {.trace = trace, .tips = tips};
    f.sorted = calloc(count, sizeof *f.sorted);
    f.stack = calloc(count, sizeof *f.stack);
    f.failed = !f.sorted || !f.stack;
    if (!f.failed) {
        for_each_group(&f, ~0U, true, connect_stretches);
        for_each_group(&f, HANDED | 1 << EVENT_START, false, connect_takers);
        for_each_group(&f, COUNTED | 1 << EVENT_START, false, connect_waits);
        connect_other_threads(&f);
        sort_tips(tips);
    }
    free(f.sorted);
    free(f.stack);
    return !f.failed;
}
