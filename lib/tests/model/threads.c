#include "threads.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "coroutines.h"

enum { STEP_NS = 10, MOST_STEPS = 2000000, SITES = 512 };

struct thread {
    void *(*entry)(void *);
    void *arg;
    bool ended;
    const void *reason;         /* that it sleeps for */
    int64_t wake_at, wake_step; /* it can run from the earlier of these */
    const char *site;
    uint16_t visits[SITES];
};

static struct thread threads[MAX_THREADS];
static int thread_count;
static int marks[MARKS];

/* Each seed has its own temperament. */
static int steps_per_switch, steps_per_stall;

void model_fail(const char *format, ...)
{
    printf("%s, seed %" PRIu64 ", step %" PRId64 ", thread %d: ", run.scenario, run.seed, run.steps,
           run.self);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    for (int i = 0; i < thread_count; i++)
        printf("  thread %d: %s\n", i, threads[i].ended ? "ended" : threads[i].site);
    (void)fflush(stdout);
    _exit(1);
}

/* ---- Switching ---- */

/* Moves the clock on if all sleep. Returns -1 if all have ended. */
static int pick_thread(void)
{
    for (;;) {
        int ready[MAX_THREADS];
        int count = 0;
        int alive = 0;
        int64_t earliest = NEVER;
        for (int i = 0; i < thread_count; i++) {
            const struct thread *thread = &threads[i];
            if (thread->wake_at <= run.now || thread->wake_step <= run.steps)
                ready[count++] = i;
            earliest = thread->wake_at < earliest ? thread->wake_at : earliest;
            alive += !thread->ended;
        }
        if (count > 0)
            return ready[model_random(count)];
        if (alive == 0)
            return -1;
        if (earliest == NEVER)
            model_fail("stuck: every thread waits, and nothing will wake one");
        run.now = earliest;
    }
}

static void sleep_until(const void *reason, int64_t time, int64_t step)
{
    struct thread *self = &threads[run.self];
    self->reason = reason;
    self->wake_at = time;
    self->wake_step = step;
    coroutine_switch(pick_thread());
    self->reason = NULL;
}

void thread_sleep(const void *reason, int64_t deadline)
{
    sleep_until(reason, deadline, NEVER);
}

void thread_wake_one(const void *reason)
{
    int first = model_random(thread_count);
    for (int i = 0; i < thread_count; i++) {
        struct thread *thread = &threads[(first + i) % thread_count];
        if (thread->reason == reason) {
            thread->reason = NULL;
            thread->wake_at = 0;
            return;
        }
    }
}

void thread_wake_all(const void *reason)
{
    for (int i = 0; i < thread_count; i++)
        thread_wake_one(reason);
}

/* As if the kernel took the CPU away. Often one stall ends another, which lines
 * up two threads that are each inside a narrow window. */
static void stall(void)
{
    static const char stalled;
    if (one_in(2))
        thread_wake_one(&stalled);
    int64_t ns = one_in(4) ? 3 * MILLISECOND : 30 * MICROSECOND;
    sleep_until(&stalled, run.now + ns, run.steps + 1 + model_random(4 << model_random(10)));
}

/* Most steps are polls. Stalls grow rarer with each visit to a place in the
 * code, so that they fall where a thread seldom is. */
void thread_step(const char *site, uint32_t caller)
{
    struct thread *self = &threads[run.self];
    self->site = site;
    run.now += STEP_NS;
    if (++run.steps > MOST_STEPS)
        model_fail("endless: threads spin or wake, and get nowhere");
    if (one_in(steps_per_stall * (1 + self->visits[caller % SITES]++)))
        stall();
    else if (one_in(steps_per_switch))
        coroutine_switch(pick_thread());
}

void thread_yield(void)
{
    thread_sleep(NULL, run.now + STEP_NS * (1 + model_random(32)));
}

/* ---- Starting and ending ---- */

static void run_thread(void *thread)
{
    struct thread *self = thread;
    self->entry(self->arg);
    self->ended = true;
    thread_wake_all(self);
    thread_sleep(NULL, NEVER);
}

int thread_start(void *(*entry)(void *), void *arg)
{
    EXPECT(thread_count < MAX_THREADS);
    struct thread *thread = &threads[thread_count];
    *thread = (struct thread){.entry = entry, .arg = arg, .site = "not started"};
    coroutine_make(thread_count, run_thread, thread);
    return thread_count++;
}

void thread_join(int thread)
{
    while (!threads[thread].ended)
        thread_sleep(&threads[thread], NEVER);
}

static void *run_body(void *body)
{
    (*(void (**)(void))body)();
    return NULL;
}

void threads_run(void (*body)(void))
{
    coroutines_begin();
    memset(marks, 0, sizeof marks);
    steps_per_switch = 1 << model_random(8);
    steps_per_stall = 4 << model_random(6);
    thread_count = 0;
    run.now = SECOND;
    run.steps = 0;
    thread_start(run_body, &body);
    coroutines_enter();
}

/* ---- For scenarios ---- */

void model_compute(int64_t ns)
{
    thread_step("computes", CALLER());
    thread_sleep(NULL, run.now + ns);
}

void model_mark(enum mark mark)
{
    marks[mark]++;
    thread_wake_all(&marks[mark]);
}

int model_marks(enum mark mark)
{
    return marks[mark];
}

void model_await(enum mark mark, int count)
{
    thread_step("computes until others get on", CALLER());
    while (marks[mark] < count)
        thread_sleep(&marks[mark], NEVER);
}
