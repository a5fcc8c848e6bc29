#include "threads.h"

#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "context.h"

enum { STEP_NS = 10, MOST_STEPS = 2000000, STACK_SIZE = 256 << 10, MOST_TLS = 256, SITES = 512 };

struct thread {
    struct wf_context context;
    void *(*entry)(void *);
    void *arg;
    bool ended;
    const void *reason;         /* that it sleeps for */
    int64_t wake_at, wake_step; /* it can run from the earlier of these */
    const char *site;
    char tls[MOST_TLS];
    uint16_t visits[SITES];
};

struct run run;

static struct thread threads[MAX_THREADS];
static int thread_count;
static struct wf_context outside;
static uint64_t random_state;
static int marks[MARKS];

/* Each seed has its own temperament. */
static int steps_per_switch, steps_per_stall;

/* The program's thread-local variables, which are swapped at each switch. */
static struct {
    char *base;
    size_t size;
    int *error_number;
} tls;

/* SplitMix64. */
int model_random(int limit)
{
    uint64_t bits = random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (int)((bits >> 32) * (uint64_t)limit >> 32);
}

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

/* ---- Thread-local variables ---- */

/* The first object is the program. */
static int find_tls(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            tls.size = object->dlpi_phdr[i].p_memsz;
    tls.base = object->dlpi_tls_data;
    tls.error_number = &errno;
    return 1;
}

bool is_thread_local(const void *address)
{
    return (uintptr_t)address - (uintptr_t)tls.base < tls.size || address == tls.error_number;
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

static void switch_threads(void)
{
    struct thread *from = &threads[run.self];
    int next = pick_thread();
    if (next < 0) {
        wf_context_switch(&from->context, &outside);
    } else if (next != run.self) {
        int error_number = errno;
        memcpy(from->tls, tls.base, tls.size);
        memcpy(tls.base, threads[next].tls, tls.size);
        run.self = next;
        wf_context_switch(&from->context, &threads[next].context);
        errno = error_number;
    }
}

static void sleep_until(const void *reason, int64_t time, int64_t step)
{
    struct thread *self = &threads[run.self];
    self->reason = reason;
    self->wake_at = time;
    self->wake_step = step;
    switch_threads();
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
        switch_threads();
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
    static char stacks[MAX_THREADS][STACK_SIZE];
    EXPECT(thread_count < MAX_THREADS);
    struct thread *thread = &threads[thread_count];
    *thread = (struct thread){.entry = entry, .arg = arg, .site = "not started"};
    wf_context_make(&thread->context, stacks[thread_count], STACK_SIZE, run_thread, thread);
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
    if (!tls.base)
        dl_iterate_phdr(find_tls, NULL);
    EXPECT(tls.base && tls.size <= MOST_TLS);
    memset(tls.base, 0, tls.size);
    memset(marks, 0, sizeof marks);
    random_state = run.seed * UINT64_C(0xd1342543de82ef95);
    steps_per_switch = 1 << model_random(8);
    steps_per_stall = 4 << model_random(6);
    thread_count = 0;
    run.now = SECOND;
    run.steps = 0;
    run.self = thread_start(run_body, &body);
    wf_context_switch(&outside, &threads[0].context);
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
