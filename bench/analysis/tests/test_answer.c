/* The headline, its sentences and the screen that holds them. */
#include "made_up.h"

#include "cli/screen.h"
#include "support/fields.h"
#include "support/table.h"

#include <criterion/criterion.h>
#include <string.h>

static results r;
static json_t *document;

static void tear_down(void)
{
    json_decref(document);
    results_free(&r);
}

TestSuite(answer, .fini = tear_down, .timeout = 120);

static void expect_line(const char *section, const char *words)
{
    if (!document)
        document = document_of(&r);
    char *all = json_dumps(json_object_get(document, section), JSON_INDENT(1));
    cr_expect(strstr(all, words), "'%s' is not in %s", words, all);
    free(all);
}

Test(answer, the_gap_to_threads_is_split_at_pool_spin)
{
    r = made_up_results();
    for (int uneven = 0; uneven < 2; uneven++) {
        made_up_add(&r, (made_up){.uneven = uneven, .c_ns = 50});
        made_up_add(&r, (made_up){"pool-spin", .uneven = uneven, .c_ns = uneven ? 1000 : 100});
        made_up_add(&r, (made_up){"threads", .uneven = uneven, .c_ns = 5000});
    }
    expect_line("answer", "(16 of them) need tasks 100 times as large");
    expect_line("answer",
                "equal tasks not sleeping (pool-spin) gains 50x, and switching gains 2x.");
    expect_line("answer",
                "uneven tasks not sleeping (pool-spin) gains 5x, and switching gains 20x.");
    const json_t *graphs = json_object_get(json_object_get(document, "headline"), "graphs");
    cr_expect_float_eq(field_number(json_array_get(graphs, 1), "switching"), 20, 1e-6);
    expect_line("screen", "claimed   100 ns         1 µs              5 µs        45 µs");
    expect_line("screen", "pipeline  50 ns [50-50]  450 ns [450-450]  5 µs [5-5]  45 µs [45-45]");
}

Test(answer, a_graph_on_which_only_switching_reaches_90_percent_is_named)
{
    r = made_up_results();
    made_up_add(&r, (made_up){.uneven = true, .c_ns = 50});
    made_up_add(&r, (made_up){"pool-spin", .uneven = true, .c_ns = 100, .slope = 1.3});
    expect_line("answer", "On uneven tasks pool-spin never reaches 90% on pipeline.");
}

Test(answer, wins_and_losses_are_named_only_where_the_intervals_part)
{
    static const char *const graphs[] = {"fork-join", "pipeline", "tree"};
    static const double rival_ns[] = {25, 200, 100};
    r = made_up_results();
    for (int i = 0; i < 3; i++) {
        made_up_add(&r, (made_up){"fibers", graphs[i], .c_ns = 100, .block_noise = 0.02});
        made_up_add(&r, (made_up){"fibers-shared", graphs[i], .c_ns = 10});
        made_up_add(&r, (made_up){"tbb", graphs[i], .c_ns = rival_ns[i], .block_noise = 0.02});
    }
    expect_line("answer", "Fibers win on pipeline:");
    expect_line("answer", "Fibers lose to tbb on fork-join (4x).");
}

Test(answer, the_worst_of_runs_fits_the_screen_and_keeps_a_line_for_each_claim)
{
    static const char *const graphs[] = {"fork-join", "pipeline", "wavefront", "tree"};
    static const char *const executors[] = {"fibers", "threads", "pool", "pool-spin"};
    const char *wordy = lasting_format("%0300d", 1);
    r = made_up_claims(lasting_format(
        "{\"cpu\": {\"model\": \"%s\"}, \"environment\": [\"A=%s\", \"B=1\", \"C=1\", \"D=1\"]}",
        wordy, wordy));
    for (size_t i = 0; i < 20; i++) {
        for (size_t e = 0; e < COUNT_OF(executors); e++)
            made_up_add(&r, (made_up){executors[e],
                                      i < 8 ? graphs[i / 2] : lasting_format("%s%zu", wordy, i),
                                      i % 2, .c_ns = 123 + 4321 * (double)e, .noise = 0.3,
                                      .rounds = 3, .seed = i * 4 + e});
        sample failure = sample_blank(SAMPLE_FAILURE);
        failure.problem = wordy;
        results_add(&r, failure);
    }
    expect_line("screen", "Failed: 17 more.");
    expect_line("screen", "Warning: The executors ran with");
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(document, "verdicts"), i, item)
        expect_line("screen", lasting_format("%-16s %s", field_text(item, "id"),
                                             field_text(item, "verdict")));
    json_array_foreach (json_object_get(document, "screen"), i, item)
        cr_expect_leq(width_of(json_string_value(item), json_string_length(item)), SCREEN_COLUMNS);
    cr_expect_leq(i, SCREEN_LINES);
}
