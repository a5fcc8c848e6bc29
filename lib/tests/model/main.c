/* Lists the scenarios, or runs one with a range of seeds. check.py drives this. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "atomics.h"
#include "scenario.h"
#include "system.h"
#include "threads.h"

static const struct scenario *const groups[] = {work_scenarios, fork_scenarios, wait_scenarios,
                                                life_scenarios};

static void on_crash(int signal)
{
    model_fail("crash: %s", strsignal(signal));
}

static void report_crashes(void)
{
    static char stack[256 << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK},
                  NULL);
}

/* A process's first scheduler takes a few more steps, which would change what a seed means. */
static void warm_up(void)
{
    create(1);
    weft_destroy(world.scheduler);
}

static void play(const struct scenario *scenario, uint64_t first, uint64_t count)
{
    int64_t steps = 0;
    for (run.seed = first; run.seed - first < count; run.seed++) {
        memset(&world, 0, sizeof world);
        system_run(scenario->play);
        steps += run.steps;
    }
    printf("%" PRId64 " steps\n", steps);
}

int main(int argc, char **argv)
{
    if (argc != 1 && argc != 6) {
        (void)fprintf(stderr, "usage: %s [SCENARIO FIRST_SEED SEEDS FAULT TRACED]\n", argv[0]);
        return 2;
    }
    report_crashes();
    run.scenario = "warm-up";
    system_run(warm_up);
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        for (const struct scenario *scenario = groups[i]; scenario->name; scenario++) {
            if (argc == 1) {
                puts(scenario->name);
            } else if (strcmp(argv[1], scenario->name) == 0) {
                run.scenario = scenario->name;
                model_fault = (int)strtol(argv[4], NULL, 10);
                run.traced = strtol(argv[5], NULL, 10);
                play(scenario, strtoull(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
                return 0;
            }
        }
    return argc == 1 ? 0 : 2;
}
