/* The workloads' graphs as they are laid out for more cores than the tests can have. */
#include <criterion/criterion.h>

#include "runner/executor.h"

TestSuite(many_cores, .timeout = 120);

#if defined(HAVE_DITHER) || defined(HAVE_FLAC)
static double most_speedup(const char *scenario, size_t cores, double grain_ns)
{
    struct graph_params params = {.cores = cores, .grain_ns = grain_ns};
    struct outcome outcome;
    struct failure failure;
    cr_assert(scenario_expect(scenario_find(scenario), &params, &outcome, &failure), "%s",
              failure.text);
    return outcome.ceiling * (double)cores;
}
#endif

#ifdef HAVE_DITHER
/* The generated image is 8192 pixels wide, and a piece takes 4 ns a pixel. */
Test(many_cores, dither_keeps_a_core_busy_for_every_two_pieces_of_a_row)
{
    cr_assert_float_eq(most_speedup("dither", 2, 4 * 4096), 1, 1e-9);
    cr_assert_float_eq(most_speedup("dither", 256, 4 * 512), 8, 0.02);
    cr_assert_float_eq(most_speedup("dither", 2, 4 * 512), 2, 0.001);
    cr_assert_float_eq(most_speedup("dither", 1, 4 * 512), 1, 1e-9);
}
#endif

#ifdef HAVE_FLAC
/* Timed, so the bounds are wide: the MD5 would have to take under 1% of the work to break one. */
Test(many_cores, flac_is_held_by_its_serial_chains)
{
    double speedup = most_speedup("flac", 256, 8000);
    cr_assert(speedup > 1 && speedup < 100, "%f", speedup);
}
#endif

Test(many_cores, every_executor_gives_the_serial_digest)
{
    for (const struct scenario *const *scenario = scenarios; *scenario; scenario++) {
        if (!(*scenario)->workload)
            continue;
        struct sample_request request = {.scenario = (*scenario)->name,
                                         .graph = {.cores = 3, .grain_ns = 10000}};
        struct outcome expected;
        struct failure failure;
        cr_assert(scenario_expect(*scenario, &request.graph, &expected, &failure));
        for (const struct executor *const *executor = executors; *executor; executor++) {
            if (executor_refusal(*executor, *scenario))
                continue;
            request.executor = (*executor)->name;
            struct sample_reply reply;
            cr_assert(sample_take(&request, &reply, &failure) &&
                          sample_verify(&reply, &expected, &failure),
                      "%s on %s: %s", request.scenario, request.executor, failure.text);
            sample_reply_free(&reply);
        }
    }
}
