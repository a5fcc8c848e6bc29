/* Runs seeded random programs, each on a scheduler of its own, until the time is up. */
#include "program.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: weft-random SEED SECONDS [WORKERS]\n"
    "Runs the programs SEED, SEED + 1, ... and at least one. Without WORKERS, they take\n"
    "turns at 1, 2, 8 and 64. A program that fails or hangs prints how to run it again.\n";

static char replay_hint[128];

static void print_replay_hint(int signal_number)
{
    /* NOLINTBEGIN(bugprone-signal-handler): the process is about to die either way */
    if (write(STDERR_FILENO, replay_hint, strlen(replay_hint)) > 0 && signal_number != SIGABRT) {
        signal(signal_number, SIG_DFL);
        arm_watchdog();
        weft_dump(scheduler, stderr);
    }
    /* NOLINTEND(bugprone-signal-handler) */
    signal(SIGABRT, SIG_DFL);
    abort();
}

static void play_as_root(void *director)
{
    atomic_fetch_add_explicit(&jobs_started, 1, memory_order_relaxed);
    play_a_scene(director);
}

/* Returns the number of jobs that it ran. */
static uint64_t run_program(uint64_t seed)
{
    actor director = {.random = seed};
    jobs_started = forks = 0;
    start_scheduler((weft_config){.stack_size = pick(&director, 2) ? 64 << 10 : 0,
                                  .main_idle = pick(&director, 8) ? NULL : do_nothing});
    for (int act = 0; act < 8; act++) {
        director.budget = (instrumented() ? 16 : 64) << pick(&director, 5);
        /* With more workers than cores, spinning only makes the test slow. */
        weft_set_spin(scheduler, pick(&director, 16) == 0 && workers <= 2 && !emulated());
        main_thread_is_serving = pick(&director, 4) > 0;
        if (main_thread_is_serving)
            CHECK_OK(weft_run(scheduler, play_as_root, &director));
        else
            play_a_scene(&director);
    }
    while (stats().jobs - jobs_started > forks || stats().live_fibers != 0)
        usleep(100);
    finish_scheduler();
    return jobs_started;
}

static uint64_t number(const char *text, uint64_t least, uint64_t most)
{
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || *text == '-' || value < least ||
        value > most) {
        fprintf(stderr,
                "weft-random: '%s' is not a whole number from %" PRIu64 " to %" PRIu64 "\n%s", text,
                least, most, usage);
        exit(2);
    }
    return value;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4) {
        fputs(usage, stderr);
        return 2;
    }
    uint64_t first = number(argv[1], 0, UINT64_MAX);
    int64_t end = weft_now() + (int64_t)number(argv[2], 0, 100000000) * 1000 * MILLISECOND;
    int fixed_workers = argc == 4 ? (int)number(argv[3], 1, WEFT_MAX_WORKERS) : 0;
    signal(SIGABRT, print_replay_hint);
#ifdef SIGALRM
    signal(SIGALRM, print_replay_hint);
#endif

    uint64_t seed = first;
    uint64_t jobs = 0;
    do {
        workers = fixed_workers ? fixed_workers : (const int[]){1, 2, 8, 64}[seed % 4];
        snprintf(replay_hint, sizeof replay_hint,
                 "A program failed or hung. Again: weft-random %" PRIu64 " 0 %d\n", seed, workers);
        arm_watchdog();
        jobs += run_program(seed++);
    } while (weft_now() < end);
    printf("%" PRIu64 " programs from seed %" PRIu64 " passed, with %" PRIu64 " jobs\n",
           seed - first, first, jobs);
    return 0;
}
