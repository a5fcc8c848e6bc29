/* From a Chrome trace to a graph, in three steps. Slices become stretches, in which one thing has
 * its thread. Flows become links between moments of stretches. The links cut the stretches into
 * tasks, each of which has inputs only at its start and outputs only at its end. */
#include "graphs/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NONE UINT32_MAX
#define ORDER(a, b) ((a) < (b) ? -1 : (a) > (b))

/* A flow this near to an end of a stretch does not cut a sliver off it. */
#define SLIVER_SHARE 100
#define SLIVER_NS 10

struct stretch {
    uint64_t track;
    int64_t start, end;
    uint32_t name;
    uint32_t continues; /* the stretch of its slice before a nested job took the thread */
    uint32_t nested;    /* that job's last stretch */
    uint32_t last_task;
    bool unstated;
};

/* One end of a link. */
struct moment {
    int64_t time;
    uint32_t stretch;
    uint32_t link;
    bool enters;
};

struct link {
    uint32_t from, to; /* tasks */
    bool resumes;
};

struct trace {
    struct draft *draft;
    struct events events;
    LIST(struct stretch) stretches; /* by track and start */
    LIST(struct moment) moments;
    LIST(struct link) links;
    size_t unended, unbound;
};

static void sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    if (count > 0)
        qsort(items, count, size, order);
}
#define SORT(list, order) sort((list).items, (list).count, sizeof *(list).items, order)

/* ---- Stretches ---- */

static int by_time(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    if (a->track != b->track)
        return ORDER(a->track, b->track);
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->rank, b->rank);
}

static int outermost_first(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    bool together = a->track == b->track && a->start == b->start && a->end != b->end;
    return together ? ORDER(b->end, a->end) : by_time(a, b);
}

/* Gives each slice its end, and drops the 'E's. One that never ended lasts as long as its track. */
static void close_slices(struct trace *t)
{
    SORT(t->events.slices, by_time);
    struct slice *slices = t->events.slices.items;
    size_t count = t->events.slices.count, kept = 0;
    LIST(size_t) open = {0};
    for (size_t first = 0, i; first < count; first = i) {
        uint64_t track = slices[first].track;
        size_t first_kept = kept;
        int64_t last = slices[first].start;
        for (i = first, open.count = 0; i < count && slices[i].track == track; i++) {
            struct slice slice = slices[i];
            last = slice.end > last ? slice.end : last;
            if (slice.phase == 'B') {
                slice.end = slice.start - 1;
                PUSH(open, kept);
            }
            if (slice.phase != 'E')
                slices[kept++] = slice;
            else if (open.count > 0)
                slices[open.items[--open.count]].end = slice.start;
        }
        for (struct slice *slice = slices + first_kept; slice < slices + kept; slice++) {
            if (slice->end < slice->start) {
                slice->end = last > slice->start ? last : slice->start;
                t->unended++;
            }
        }
    }
    free(open.items);
    t->events.slices.count = kept;
    SORT(t->events.slices, outermost_first);
}

/* Rounded times can make a slice outlast the one around it, or start before the last has ended. */
static bool lies_in(const struct slice *slice, const struct stretch *outer)
{
    return slice->track == outer->track &&
           slice->start + (slice->end - slice->start) / 2 < outer->end;
}

static void find_stretches(struct trace *t)
{
    LIST(struct stretch) open = {0}; /* what is left of each slice that is under way */
    for (size_t i = 0; i <= t->events.slices.count; i++) {
        const struct slice *slice = i < t->events.slices.count ? &t->events.slices.items[i] : NULL;
        while (open.count > 0 && !(slice && lies_in(slice, &open.items[open.count - 1]))) {
            struct stretch ended = open.items[--open.count];
            if (open.count > 0) {
                open.items[open.count - 1].start = ended.end;
                open.items[open.count - 1].nested = (uint32_t)t->stretches.count;
            }
            PUSH(t->stretches, ended);
        }
        if (!slice || (open.count > 0 && !slice->job))
            continue;
        struct stretch own = {slice->track, slice->start, slice->end, slice->name,
                              NONE,         NONE,         0,          slice->unstated};
        if (open.count > 0) {
            struct stretch *outer = &open.items[open.count - 1];
            struct stretch before = *outer;
            own.start = before.end = own.start > outer->start ? own.start : outer->start;
            own.end = own.end < outer->end ? own.end : outer->end;
            outer->continues = (uint32_t)t->stretches.count;
            PUSH(t->stretches, before);
        }
        PUSH(open, own);
    }
    free(open.items);
}

/* ---- Links ---- */

/* In a sorted list whose items begin as a slice does, the first that starts after `time`. */
static size_t first_after(const void *items, size_t count, size_t size, uint64_t track,
                          int64_t time)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct {
            uint64_t track;
            int64_t start;
        } item;
        memcpy(&item, (const char *)items + middle * size, sizeof item);
        if (item.track != track ? item.track < track : item.start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
#define FIRST_AFTER(list, ...)                                                                     \
    first_after((list).items, (list).count, sizeof *(list).items, __VA_ARGS__)

static uint32_t stretch_at(const struct trace *t, uint64_t track, int64_t time)
{
    size_t after = FIRST_AFTER(t->stretches, track, time);
    const struct stretch *stretch = after > 0 ? &t->stretches.items[after - 1] : NULL;
    return stretch && stretch->track == track && time <= stretch->end ? (uint32_t)after - 1 : NONE;
}

static struct moment entry_of(const struct trace *t, const struct flow_point *point)
{
    struct moment moment = {point->time, stretch_at(t, point->track, point->time), 0, true};
    bool within = moment.stretch != NONE && point->time < t->stretches.items[moment.stretch].end;
    size_t next = FIRST_AFTER(t->events.slices, point->track, point->time - 1);
    if ((point->encloses && within) || next == t->events.slices.count ||
        t->events.slices.items[next].track != point->track)
        return moment;
    if (!point->encloses || moment.stretch == NONE) {
        moment.time = t->events.slices.items[next].start;
        moment.stretch = stretch_at(t, point->track, moment.time);
    }
    return moment;
}

static int64_t sliver_of(const struct stretch *stretch)
{
    int64_t share = (stretch->end - stretch->start) / SLIVER_SHARE;
    return share > SLIVER_NS ? share : SLIVER_NS;
}

static void add_link(struct trace *t, const struct flow_point *from, const struct flow_point *to)
{
    struct moment leaves = {from->time, stretch_at(t, from->track, from->time), 0, false};
    struct moment enters = entry_of(t, to);
    if (leaves.stretch == NONE || enters.stretch == NONE) {
        t->unbound++;
        return;
    }
    const struct stretch *source = &t->stretches.items[leaves.stretch];
    const struct stretch *target = &t->stretches.items[enters.stretch];
    /* A flow at the very start of a slice is how many tools name the slice as a whole. If it
     * arrives too soon for that, it leaves the slice that ends at this moment, if there is one. */
    bool whole = leaves.time == source->start && enters.time >= source->end;
    if (leaves.time == source->start && !whole && leaves.stretch > 0 &&
        source[-1].track == source->track && source[-1].end == leaves.time)
        source = &t->stretches.items[--leaves.stretch];
    if (whole || (source->end - leaves.time <= sliver_of(source) && enters.time >= source->end))
        leaves.time = source->end;
    if (enters.time - target->start <= sliver_of(target) && leaves.time <= target->start)
        enters.time = target->start;
    leaves.link = enters.link = (uint32_t)t->links.count;
    PUSH(t->links, (struct link){.resumes = from->resumes});
    PUSH(t->moments, leaves);
    PUSH(t->moments, enters);
}

static int by_flow(const void *left, const void *right)
{
    const struct flow_point *a = left, *b = right;
    if (a->flow != b->flow)
        return ORDER(a->flow, b->flow);
    const char *phases = "stf";
    return a->time != b->time ? ORDER(a->time, b->time)
                              : ORDER(strchr(phases, a->phase), strchr(phases, b->phase));
}

static void find_links(struct trace *t)
{
    SORT(t->events.points, by_flow);
    const struct flow_point *points = t->events.points.items;
    for (size_t first = 0, end = 0; first < t->events.points.count; first = end) {
        while (end < t->events.points.count && points[end].flow == points[first].flow)
            end++;
        /* Two clocks that disagree can put a flow's end before its start. */
        const struct flow_point *from =
            end == first + 2 && points[first + 1].phase == 's' ? &points[first + 1] : NULL;
        for (const struct flow_point *point = points + first; point < points + end; point++) {
            if (point->phase != 's' && from)
                add_link(t, from, point);
            t->unbound += point->phase == 'f' && !from;
            from = point->phase == 'f' ? from : point;
        }
    }
}

/* ---- Tasks ---- */

static int by_stretch(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    if (a->stretch != b->stretch)
        return ORDER(a->stretch, b->stretch);
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->enters, b->enters);
}

static uint32_t add_task(struct trace *t, const struct stretch *stretch, int64_t ns)
{
    PUSH(t->draft->tasks, (struct draft_task){stretch->unstated ? NAN : (double)ns, stretch->name});
    return (uint32_t)t->draft->tasks.count - 1;
}

/* Returns the first of the moments that belongs to a later stretch. */
static size_t cut_stretch(struct trace *t, uint32_t index, size_t next)
{
    struct stretch *stretch = &t->stretches.items[index];
    struct dag_edges *edges = &t->draft->edges;
    uint32_t task = (uint32_t)t->draft->tasks.count; /* the one that is being made */
    if (stretch->continues != NONE) {
        dag_connect(edges, t->stretches.items[stretch->continues].last_task, task);
        dag_connect(edges, t->stretches.items[stretch->nested].last_task, task);
    } else if (t->draft->file->no_dependencies && index > 0 &&
               stretch[-1].track == stretch->track) {
        dag_connect(edges, task - 1, task);
    }
    int64_t start = stretch->start;
    bool was_cut = false;
    for (; next < t->moments.count && t->moments.items[next].stretch == index; next++) {
        const struct moment *moment = &t->moments.items[next];
        bool at_an_end = moment->time == (moment->enters ? stretch->start : stretch->end);
        if (!at_an_end && !(was_cut && moment->time == start)) {
            task = add_task(t, stretch, moment->time - start) + 1;
            dag_connect(edges, task - 1, task);
            start = moment->time;
            was_cut = true;
        }
        if (moment->enters)
            t->links.items[moment->link].to = task;
        else
            t->links.items[moment->link].from = at_an_end ? task : task - 1;
    }
    stretch->last_task = add_task(t, stretch, stretch->end - start);
    return next;
}

static void find_tasks(struct trace *t)
{
    SORT(t->moments, by_stretch);
    size_t next = 0;
    for (uint32_t stretch = 0; stretch < t->stretches.count; stretch++)
        next = cut_stretch(t, stretch, next);
    for (int resumes = 1; resumes >= 0; resumes--)
        for (size_t i = 0; i < t->links.count; i++)
            if (t->links.items[i].resumes == resumes &&
                t->links.items[i].from != t->links.items[i].to)
                dag_connect(&t->draft->edges, t->links.items[i].from, t->links.items[i].to);
}

static void add_notes(struct trace *t)
{
    struct draft *draft = t->draft;
    if (draft->file->no_dependencies)
        draft_note(draft, "The trace has no dependencies (flow events), so the slices of each "
                          "thread are kept in order, and waits between threads are unknown.");
    else if (t->events.by_libweft && !t->events.all_dependencies)
        draft_note(draft, "The trace is from libweft 0.1, which left out most dependencies, so it "
                          "overstates the parallelism. Record it again with this version.");
    if (t->unbound)
        draft_note(draft, "Flows that lack a start, or a slice at either end, are left out: %zu.",
                   t->unbound);
    if (t->unended)
        draft_note(draft, "Slices that never end last until their thread's last event: %zu.",
                   t->unended);
}

bool read_trace(struct draft *draft, const char *text, size_t length)
{
    struct trace t = {.draft = draft};
    bool ok = events_parse(draft, text, length, &t.events) &&
              (t.events.slices.count > 0 ||
               draft_refuse(draft, "has no tasks: none of its events is a slice ('X' or 'B')"));
    if (ok) {
        close_slices(&t);
        find_stretches(&t);
        find_links(&t);
        draft->file->no_dependencies = t.links.count == 0;
        find_tasks(&t);
        draft->implied_edges = draft->file->no_dependencies ? draft->edges.count : 0;
        add_notes(&t);
    }
    free(t.events.slices.items);
    free(t.events.points.items);
    free(t.stretches.items);
    free(t.moments.items);
    free(t.links.items);
    return ok;
}
