/* A program for test_gdb.py: it lets its jobs deadlock, prints weft_dump's view
 * of them, and then aborts or, given an argument, waits for its input to end. */
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <weft.h>

/* Keeps a function's frame, which a call at its very end would give up. */
#define KEEP_FRAME() __asm__ volatile("")

enum { SUSPENDED_FIBERS = 5 };

static weft_mutex knife, fork_;
static weft_barrier table;
static weft_counter never;
static sem_t blocked;

__attribute__((noinline)) static void take_both(weft_mutex *first, weft_mutex *second, int seat)
{
    volatile int ticket = 4200 + seat;
    weft_mutex_lock(first);
    weft_barrier_wait(&table);
    weft_mutex_lock(second);
    (void)ticket;
}

static void dine(void *seat)
{
    take_both(seat ? &knife : &fork_, seat ? &fork_ : &knife, seat != NULL);
    KEEP_FRAME();
}

static void child(void *unused)
{
    (void)unused;
    weft_wait_until(&never, 3, WEFT_FOREVER - 1);
    KEEP_FRAME();
}

static void parent(void *unused)
{
    (void)unused;
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = child, .name = "child \"é\"\n\x1b[2J\xff"}, &done);
    weft_wait(&done, 0);
}

static void await_event(void *event)
{
    weft_event_wait(event);
    KEEP_FRAME();
}

static void block_worker(void *mutex)
{
    weft_mutex_lock(mutex);
    sem_post(&blocked);
    for (;;)
        pause();
}

static void borrow(void *mutex)
{
    weft_mutex_lock(mutex);
    KEEP_FRAME();
}

static void submit(weft_scheduler *s, const char *name, weft_fn *fn, void *arg)
{
    if (weft_submit(s, &(weft_job){.fn = fn, .arg = arg, .name = name}, NULL) != 0)
        exit(1);
}

static uint64_t suspended_fibers(const weft_scheduler *s)
{
    weft_stats stats;
    weft_get_stats(s, &stats);
    return stats.live_fibers;
}

int main(int argc, char **argv)
{
    (void)argv;
    (void)prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* gdb is not this process's parent */
    static weft_event silence;
    static weft_mutex busy;
    weft_scheduler *s, *gone, *other;
    const weft_config config = {.workers = 1, .stack_size = 64 << 10};
    if (weft_create(&s, &config) || weft_create(&gone, &config) || weft_create(&other, &config))
        return 1;
    weft_destroy(gone);

    sem_init(&blocked, 0, 0);
    submit(other, "hog", block_worker, &busy);
    sem_wait(&blocked);

    weft_counter_add(&never, 7);
    weft_barrier_init(&table, 2);
    submit(s, "left", dine, NULL);
    submit(s, "right", dine, &table);
    submit(s, "parent", parent, NULL);
    submit(s, NULL, await_event, &silence);
    submit(s, "patient", borrow, &busy);

    /* The one worker has settled once it has run a job that came after all of that. */
    for (int settled = 0; settled < 3; weft_sleep(1000000)) {
        weft_counter done = {0};
        if (weft_submit(s, &(weft_job){.fn = free}, &done) != 0)
            return 1;
        weft_wait(&done, 0);
        settled = suspended_fibers(s) == SUSPENDED_FIBERS ? settled + 1 : 0;
    }
    weft_dump(s, stdout);
    puts("deadlocked");
    fflush(stdout);
    if (argc == 1)
        abort();
    while (getchar() != EOF)
        ;
    _exit(0);
}
