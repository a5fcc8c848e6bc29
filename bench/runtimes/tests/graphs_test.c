/* The kernel and the synthetic graphs, without any real executor. */
#include <criterion/criterion.h>
#include <malloc.h>
#include <string.h>

#include "synthetic.h"

TestSuite(graphs, .timeout = 120);

static const struct scenario *const synthetic[] = {&fork_join_scenario, &pipeline_scenario,
                                                   &wavefront_scenario, &tree_scenario};

static struct outcome expect(const struct scenario *scenario, struct graph_params params)
{
    struct outcome outcome;
    struct failure failure;
    cr_assert(scenario_expect(scenario, &params, &outcome, &failure), "%s", failure.text);
    return outcome;
}

Test(graphs, the_kernel_has_a_closed_form)
{
    cr_assert_eq(kernel_run(1, 1), UINT64_C(7806831264735756412));
    for (uint64_t iterations = 0; iterations < 3000; iterations += 7)
        cr_assert_eq(kernel_predict(iterations * 31, iterations),
                     kernel_run(iterations * 31, iterations));
}

Test(graphs, durations_become_iterations)
{
    struct kernel_speed speed = {.iteration_ns = 2, .call_ns = 10};
    cr_assert_eq(kernel_iterations(speed, 1010), 500);
    cr_assert_eq(kernel_iterations(speed, 3), 1);
    cr_assert_eq(kernel_added_iterations(speed, 50), 25);
    cr_assert_eq(kernel_added_iterations(speed, 0), 0);
}

Test(graphs, a_working_set_is_visited_once_a_line)
{
    uint64_t memory[32] = {0};
    kernel_touch(memory, 129);
    for (size_t i = 0; i < 32; i++)
        cr_assert_eq(memory[i], i == 0 || i == 8 || i == 16);
}

Test(graphs, uneven_sizes_keep_their_mean_and_fill_their_range)
{
    uint64_t sizes[WORK_SIZES];
    work_fill_sizes(&(struct graph_params){.shape.imbalance = 4, .iterations = 10000}, sizes);
    double sum = 0;
    for (size_t i = 0; i < WORK_SIZES; i++)
        sum += (double)sizes[i];
    cr_assert_float_eq(sum / WORK_SIZES, 10000, 1);
    cr_assert(sizes[0] >= 2500 && sizes[0] < 2550);
    cr_assert(sizes[WORK_SIZES - 1] <= 40000 && sizes[WORK_SIZES - 1] > 39000);
}

Test(graphs, the_digest_depends_on_all_that_was_asked)
{
    const struct graph_params base = {.cores = 2, .length = 20, .iterations = 100};
    for (size_t i = 0; i < 4; i++) {
        struct graph_params changed[] = {base, base, base, base, base};
        changed[0].length++;
        changed[1].iterations++;
        changed[2].added_iterations++;
        changed[3].seed++;
        changed[4].shape.imbalance = 2;
        uint64_t digest = expect(synthetic[i], base).digest;
        for (size_t k = 0; k < 5; k++)
            cr_assert_neq(expect(synthetic[i], changed[k]).digest, digest, "%s, change %zu",
                          synthetic[i]->name, k);
    }
}

Test(graphs, sizes_and_ceilings_of_even_graphs)
{
    struct graph_params params = {.cores = 4, .length = 10, .iterations = 1600};
    const uint64_t segments[] = {320, 160, 10, 20480};
    /* The pipeline idles for P (P - 1) segments; the wavefront's span is a head and 10 tails. */
    const double ceilings[] = {1, 160.0 / 172, 1, 1};
    for (size_t i = 0; i < 4; i++) {
        struct outcome outcome = expect(synthetic[i], params);
        cr_assert_eq(outcome.segments, segments[i]);
        cr_assert_float_eq(outcome.ceiling, ceilings[i], 1e-9, "%s", synthetic[i]->name);
        cr_assert_float_eq(outcome.mean_iterations, 1600, 1e-9);
        params.shape = synthetic[i]->defaults;
        cr_assert_eq(synthetic[i]->segments_per_length(&params) * 10, segments[i]);
        params.shape = (struct shape){0};
    }
    params.length = 2;
    cr_assert_float_eq(expect(&wavefront_scenario, params).ceiling, 3200.0 / (4 * 1700), 1e-9);
    params.shape.width = 1;
    cr_assert_float_eq(expect(&pipeline_scenario, params).ceiling, 8.0 / (4 * 5), 1e-9);
}

Test(graphs, uneven_tasks_lower_the_ceiling_of_a_narrow_step)
{
    struct graph_params params = {
        .shape = {.width = 1, .imbalance = 4}, .cores = 8, .length = 500, .iterations = 1000};
    struct outcome outcome = expect(&fork_join_scenario, params);
    cr_assert(outcome.ceiling > 0.3 && outcome.ceiling < 0.5, "%f", outcome.ceiling);
    cr_assert_float_eq(outcome.mean_iterations, 1000, 50);

    struct failure failure;
    struct outcome unjoined = {0};
    params.predict = true;
    struct work *work = work_create_graph(sizeof *work, &params, &failure);
    work_finish(work, &unjoined);
    work_destroy_graph(work);
    cr_assert(unjoined.ceiling == 1 && unjoined.segments == 4000);
    cr_assert(unjoined.mean_iterations == outcome.mean_iterations);
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

Test(graphs, memory_does_not_grow_with_length)
{
    for (size_t i = 0; i < 4; i++) {
        struct graph_params params = {
            .shape = synthetic[i]->defaults, .cores = 2, .length = GRAPH_MAX_LENGTH};
        struct failure failure;
        size_t before = heap_bytes();
        void *graph = synthetic[i]->create(&params, &failure);
        cr_assert_not_null(graph);
        cr_assert_lt(heap_bytes() - before, 256 << 10);
        synthetic[i]->destroy(graph);
    }
}

Test(graphs, sizes_out_of_range_are_refused_by_name)
{
    const struct {
        struct graph_params params;
        const char *cause;
    } cases[] = {
        {{.cores = 0, .length = 1}, "cores"},
        {{.cores = 2, .length = 0}, "length"},
        {{.cores = 2, .length = 1, .shape.width = SHAPE_MAX_WIDTH + 1}, "width"},
        {{.cores = 2, .length = 1, .shape.buffer = SHAPE_MAX_BUFFER + 1}, "buffer"},
        {{.cores = 2, .length = 1, .shape.imbalance = 0.5}, "imbalance"},
        {{.cores = 2, .length = 1, .shape.working_set = SHAPE_MAX_WORKING_SET}, "GiB"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome;
        struct failure failure;
        cr_assert_not(scenario_expect(&pipeline_scenario, &cases[i].params, &outcome, &failure),
                      "%s", cases[i].cause);
        cr_assert(failure.bad_input);
        cr_assert_not_null(strstr(failure.text, cases[i].cause), "%s", failure.text);
    }
}

/* ---- Executors that break a dependency --------------------------------------- */

static void skip_first(size_t count, range_fn *fn, void *arg)
{
    fn(1, count, arg);
}

static void backwards(size_t count, indexed_fn *fn, void *arg)
{
    while (count > 0)
        fn(--count, arg);
}

static void swap_two(size_t count, size_t window, indexed_fn *fn, void *arg)
{
    (void)window;
    for (size_t i = 0; i < count; i++)
        fn(i == 4 || i == 5 ? 9 - i : i, arg);
}

static void left_only(task_fn *fn, void *left, void *right)
{
    (void)right;
    fn(left);
}

static void ignore(struct task_signal *signal, uint64_t n)
{
    (void)signal;
    (void)n;
}

Test(graphs, a_broken_dependency_changes_the_digest)
{
    struct waiting_ops broken = {skip_first, swap_two, backwards, 0, left_only, ignore, ignore};
    for (size_t i = 0; i < 8; i++) {
        const struct scenario *scenario = synthetic[i % 4];
        broken.max_lanes = i < 4 ? 0 : 8;
        struct graph_params params = {
            .shape = scenario->defaults, .cores = 2, .length = 20, .iterations = 10};
        struct failure failure;
        struct outcome outcome = {0};
        void *graph = scenario->create(&params, &failure);
        scenario->run_waiting(graph, &broken);
        cr_assert(scenario->finish(graph, &outcome, &failure));
        scenario->destroy(graph);
        cr_assert_neq(outcome.digest, expect(scenario, params).digest, "%s", scenario->name);
    }
}
