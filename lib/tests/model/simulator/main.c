/* Runs one load, and prints its tasks, its nanoseconds and its taken lines. simulate.py drives
 * this. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cores.h"
#include "loads.h"

struct setting setting;

static const struct load *load;
static long rounds;

/* Round 0 makes the stacks, and is not counted. */
static void play_rounds(void *unused)
{
    (void)unused;
    int64_t tasks = 0, time = 0, taken = 0;
    for (long round = 0; round <= rounds; round++) {
        if (load->needs_sleepers)
            model_compute(2 * MILLISECOND);
        int64_t began = core_clock, taken_before = machine.taken_lines, done = load->play();
        if (round > 0) {
            tasks += done;
            time += core_clock - began;
            taken += machine.taken_lines - taken_before;
        }
    }
    printf("%" PRId64 " %" PRId64 " %" PRId64 "\n", tasks, time / NS, taken);
}

static void run_scheduler(void)
{
    weft_scheduler *s = NULL;
    const weft_config config = {.workers = setting.workers, .no_overflow_handler = true};
    EXPECT(weft_create(&s, &config) == 0);
    EXPECT(weft_run(s, play_rounds, NULL) == 0);
    weft_destroy(s);
}

int main(int argc, char **argv)
{
    for (load = loads; argc == 7 && load->name && strcmp(load->name, argv[1]) != 0;)
        load++;
    if (argc != 7 || !load->name) {
        (void)fprintf(stderr, "usage: %s LOAD CORES CORES_PER_CACHE GRAIN ROUNDS SEED\n", argv[0]);
        return 2;
    }
    run.cpus = setting.workers = (int)strtol(argv[2], NULL, 10);
    machine.cores_per_cache = (int)strtol(argv[3], NULL, 10);
    setting.grain = strtol(argv[4], NULL, 10);
    rounds = strtol(argv[5], NULL, 10);
    run.seed = strtoull(argv[6], NULL, 10);
    threads_run(run_scheduler);
    return 0;
}
