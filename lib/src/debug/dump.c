/* weft_dump: copies what it needs of each suspended fiber, then prints the copies.
 *
 * No worker may enter a fiber while it is copied, and that must cost nothing
 * when there is no dump. So a dump marks all workers as annotated, which sends
 * their switches through wf_await_inspection, and then holds one fiber at a time:
 *
 *      worker                     dump
 *   1  sets fiber->occupied       sets worker->annotated
 *      light fence                heavy fence
 *      reads worker->annotated
 *   2  full fence                 sets fiber->held
 *      waits while fiber->held    full fence
 *                                 skips the fiber if it is occupied
 *
 * By 1, a worker either comes to step 2 or shows as occupying its fiber. By 2,
 * it either waits or shows likewise.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/fence.h"
#include "debug/backtrace.h"
#include "debug/observe.h"
#include "debug/text.h"
#include "debug/tools.h"
#include "memory/trim.h"
#include "os/symbols.h"
#include "sched/sched.h"

enum { MAX_FRAMES = 256, MAX_NAME = 200 };

/* ---- Holding a fiber still ---- */

void wf_await_inspection(const struct fiber *fiber)
{
    fence_full();
    for (unsigned steps = 0; load_acquire(&fiber->held);)
        wf_back_off(&steps);
}

static void annotate_workers(struct weft_scheduler *s, bool on)
{
    if (wf_tools_follow_switches())
        return;
    wf_set_annotated(s, on);
    if (on)
        wf_fence_all();
}

/* ---- Copying ---- */

enum subject { SUBJECT_OTHER, SUBJECT_COUNTER, SUBJECT_PROGRESS, SUBJECT_MUTEX };

struct job_copy {
    uintptr_t address;
    char *name;
    int64_t fiber;
    /* Only the innermost job of a fiber has the rest. The others follow it, outwards. */
    bool innermost;
    const char *call; /* NULL after a yield */
    const void *object;
    int64_t deadline;
    enum subject subject;
    int64_t count, at_most; /* of a counter; of a progress, its number and the wanted one */
    uintptr_t owner;        /* of a mutex */
    uintptr_t *frames;
    size_t frame_count;
};

struct snapshot {
    struct job_copy *jobs;
    size_t count, capacity;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The object outlives the wait, which cannot return while its fiber is held. */
static void copy_wait(struct job_copy *copy, const struct waiter *waiter)
{
    copy->call = waiter->call;
    copy->object = waiter->object;
    copy->deadline = waiter->timer.key;
    if (starts_with(waiter->call, "weft_wait") || starts_with(waiter->call, "weft_for") ||
        starts_with(waiter->call, "weft_join")) {
        const weft_counter *c = waiter->object;
        copy->subject = SUBJECT_COUNTER;
        copy->count = wf_counter_peek(c);
        copy->at_most = ~waiter->by_value.key;
    } else if (starts_with(waiter->call, "weft_progress")) {
        copy->subject = SUBJECT_PROGRESS;
        copy->count = (int64_t)weft_progress_value(waiter->object);
        copy->at_most = waiter->by_value.key ^ INT64_MIN;
    } else if (starts_with(waiter->call, "weft_mutex_lock")) {
        const weft_mutex *m = waiter->object;
        copy->subject = SUBJECT_MUTEX;
        copy->owner = load_relaxed(&m->owner_) & ~(uintptr_t)1; /* less its contended bit */
    }
}

/* The functions that copy return false when memory runs out. */
static bool copy_frames(struct job_copy *copy, const struct fiber *fiber)
{
    uintptr_t frames[MAX_FRAMES + 1];
    size_t count = wf_backtrace(&fiber->context, frames, MAX_FRAMES + 1);
    if (count == 0)
        return true;
    copy->frames = malloc(count * sizeof *frames);
    if (!copy->frames)
        return false;
    memcpy(copy->frames, frames, count * sizeof *frames);
    copy->frame_count = count;
    return true;
}

static bool copy_job(struct snapshot *snapshot, const struct fiber *fiber, const struct job *job)
{
    if (snapshot->count == snapshot->capacity) {
        size_t capacity = 2 * snapshot->capacity + 16;
        struct job_copy *jobs = realloc(snapshot->jobs, capacity * sizeof *jobs);
        if (!jobs)
            return false;
        snapshot->jobs = jobs;
        snapshot->capacity = capacity;
    }
    struct job_copy *copy = &snapshot->jobs[snapshot->count++];
    *copy = (struct job_copy){
        .address = (uintptr_t)job, .fiber = fiber->id, .innermost = job == fiber->job};
    if (job->name && !(copy->name = strdup(job->name)))
        return false;
    if (!copy->innermost)
        return true;
    if (fiber->waiter)
        copy_wait(copy, fiber->waiter);
    return copy_frames(copy, fiber);
}

static bool copy_fiber(struct snapshot *snapshot, struct fiber *fiber)
{
    bool copied = true;
    store_relaxed(&fiber->held, true);
    fence_full();
    if (fiber_is_vacant(fiber))
        for (const struct job *job = fiber->job; job && copied; job = job->outer)
            copied = copy_job(snapshot, fiber, job);
    store_release(&fiber->held, false);
    return copied;
}

static bool take_snapshot(struct snapshot *snapshot, struct weft_scheduler *s)
{
    bool copied = true;
    struct fiber *fiber = wf_stacks_begin_walk(&parts_of(s)->reserves->stacks);
    annotate_workers(s, true);
    for (; fiber && copied; fiber = fiber->older)
        copied = copy_fiber(snapshot, fiber);
    annotate_workers(s, false);
    wf_stacks_end_walk(&parts_of(s)->reserves->stacks);
    return copied;
}

/* ---- Printing. lib/gdb/weft-gdb.py prints the same lines. ---- */

struct printer {
    FILE *out;
    struct module *modules;
    const struct job_copy **by_address; /* for finding the owner of a mutex */
    size_t count;
};

static int by_address(const void *left, const void *right)
{
    const struct job_copy *a = *(const struct job_copy *const *)left;
    const struct job_copy *b = *(const struct job_copy *const *)right;
    return (a->address > b->address) - (a->address < b->address);
}

static void print_job(FILE *out, const struct job_copy *job)
{
    fputs("job ", out);
    if (job->name)
        wf_text_quote(out, job->name);
    else
        fputs("(no name)", out);
    fprintf(out, " on fiber %" PRId64, job->fiber);
}

static void print_owner(const struct printer *printer, uintptr_t owner)
{
    const struct job_copy *key = &(struct job_copy){.address = owner};
    const struct job_copy *const *found =
        bsearch(&key, printer->by_address, printer->count, sizeof key, by_address);
    fputs(owner ? ", held by " : ", which is free", printer->out);
    if (found)
        print_job(printer->out, *found);
    else if (owner)
        fputs("a thread or a job that is not listed", printer->out);
}

static void print_wait(const struct printer *printer, const struct job_copy *job)
{
    FILE *out = printer->out;
    if (!job->call) {
        fputs(" is ready to go on", out);
        return;
    }
    fprintf(out, " waits in %s", job->call);
    if (job->object)
        fprintf(out, " on %#" PRIxPTR, (uintptr_t)job->object);
    if (job->subject == SUBJECT_COUNTER)
        fprintf(out, " for at most %" PRId64 "; the count is %" PRId64, job->at_most, job->count);
    else if (job->subject == SUBJECT_PROGRESS)
        fprintf(out, " for %" PRIu64 "; the number is %" PRIu64, (uint64_t)job->at_most,
                (uint64_t)job->count);
    else if (job->subject == SUBJECT_MUTEX)
        print_owner(printer, job->owner);
    if (job->deadline != WEFT_FOREVER)
        fputs(", with a deadline", out);
}

static void print_frames(struct printer *printer, const struct job_copy *job)
{
    for (size_t i = 0; i < job->frame_count && i < MAX_FRAMES; i++) {
        /* One byte back is inside the call, which may be the last thing in its function. */
        struct location location = wf_symbols_locate(&printer->modules, job->frames[i] - 1);
        fprintf(printer->out, "    #%zu %s (%s+%#" PRIxPTR ")\n", i,
                location.function ? location.function : "??", location.file ? location.file : "??",
                location.in_file);
    }
    if (job->frame_count > MAX_FRAMES)
        fputs("    (more frames follow)\n", printer->out);
}

/* The jobs of a fiber, and then the backtrace that they share. */
static void print_fibers(struct printer *printer, const struct snapshot *snapshot)
{
    const struct job_copy *innermost = snapshot->jobs;
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct job_copy *job = &snapshot->jobs[i];
        print_job(printer->out, job);
        if (job->innermost)
            print_wait(printer, innermost = job);
        else
            fputs(" waits for the job above, which its wait runs", printer->out);
        fputc('\n', printer->out);
        if (i + 1 == snapshot->count || job[1].innermost)
            print_frames(printer, innermost);
    }
}

/* A running job cannot be held still. It may end at any time, and its name may be freed. */
#define PEEK(to, base, type, field) wf_tools_peek(&(to), (base) + offsetof(type, field), sizeof(to))

static bool peek_at_job(const struct worker *w, struct job_copy *job, char name[MAX_NAME + 1])
{
    uint64_t progress = wf_progress_of(w);
    uintptr_t fiber = 0;
    uintptr_t text = 0;
    if (!PEEK(fiber, (uintptr_t)w, struct worker_head, fiber) ||
        !PEEK(job->fiber, fiber, struct fiber, id) ||
        !PEEK(job->address, fiber, struct fiber, job) || !job->address ||
        !PEEK(text, job->address, struct job, name))
        return false;
    for (size_t i = 0; text && i < MAX_NAME && wf_tools_peek(&name[i], text + i, 1) && name[i];)
        i++;
    job->name = text ? name : NULL;
    uintptr_t still = 0;
    return PEEK(still, fiber, struct fiber, job) && still == job->address &&
           wf_progress_of(w) == progress;
}

/* A worker that moves on while it is looked at is not stuck, and is left out. */
static void print_workers(const struct weft_scheduler *s, FILE *out)
{
    for (int i = 0; i < wf_count_workers(s); i++) {
        struct job_copy job = {0};
        char name[MAX_NAME + 1] = "";
        if (wf_worker_at(s, i) == current_worker() || !peek_at_job(wf_worker_at(s, i), &job, name))
            continue;
        fprintf(out, "worker %d is inside ", i);
        print_job(out, &job);
        fputs(", which computes or blocks outside the library\n", out);
    }
}

static int print_snapshot(const struct snapshot *snapshot, const struct weft_scheduler *s,
                          FILE *out)
{
    struct printer printer = {.out = out, .count = snapshot->count};
    printer.by_address = calloc(snapshot->count + 1, sizeof *printer.by_address);
    if (!printer.by_address)
        return -ENOMEM;
    for (size_t i = 0; i < snapshot->count; i++)
        printer.by_address[i] = &snapshot->jobs[i];
    qsort(printer.by_address, snapshot->count, sizeof *printer.by_address, by_address);

    fprintf(out, "weft: %zu suspended job%s\n", snapshot->count, snapshot->count == 1 ? "" : "s");
    print_fibers(&printer, snapshot);
    print_workers(s, out);
    wf_symbols_free(printer.modules);
    free(printer.by_address);
    return wf_text_flush(out) ? (int)snapshot->count : -EIO;
}

int weft_dump(weft_scheduler *s, FILE *out)
{
    if (!s || !out)
        return -EINVAL;
    if (wf_predates_fork(s))
        return -ECHILD;
    struct snapshot snapshot = {0};
    int result = take_snapshot(&snapshot, s) ? print_snapshot(&snapshot, s, out) : -ENOMEM;
    for (size_t i = 0; i < snapshot.count; i++) {
        free(snapshot.jobs[i].name);
        free(snapshot.jobs[i].frames);
    }
    free(snapshot.jobs);
    return result;
}
