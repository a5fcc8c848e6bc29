/* Runs are simulated with recorded noise, and sampled where the analysis wishes until it wishes no
 * more or the time is up. The verdicts must keep the error rates that docs/claims.md states. */
#include "made_up.h"
#include "recorded_noise.h"

#include "analysis/claims.h"
#include "analysis/curves.h"
#include "analysis/wanted.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(error_rates, .timeout = 280);

/* Pass n takes n more samples of each point that is wanted, up to about a hundred in all. */
enum { TRIALS = 60, FIRST_ROUNDS = 3, PASSES = 13 };

/* A curve g / (g + c) of `executor`, with its noise, and one point moved by `offset`. */
typedef struct truth {
    const char *executor;
    double c_ns;
    int moved;
    double offset;
} truth;

static double noise(const truth *t, int grain, uint64_t *random)
{
    const short(*recorded)[NOISE_SAMPLES] =
        strcmp(t->executor, "threads") == 0 ? noise_of_threads : noise_of_fibers;
    return recorded[grain][random_below(random, NOISE_SAMPLES)] / 1000.0;
}

static void take(results *r, const truth *t, int grain, uint64_t *random)
{
    double g = noise_grains_ns[grain];
    double e = g / (g + t->c_ns) + (grain == t->moved ? t->offset : 0);
    results_add(r, made_up_sample((made_up){.executor = t->executor}, g,
                                  e * noise(t, grain, random), (long)r->count));
}

static results simulate(const truth *t, int rounds, int passes, uint64_t seed)
{
    results r = made_up_claims("{}");
    for (int i = 0; i < rounds * NOISE_GRAINS; i++)
        take(&r, t, i % NOISE_GRAINS, &seed);
    graph_id graph = r.samples->graph;
    size_t before = 0;
    for (int pass = 1; pass <= passes && r.count > before; pass++) {
        before = r.count;
        wishes *w = wishes_make(&r);
        for (int i = 0; i < pass * NOISE_GRAINS; i++)
            if (point_urgency(w, &graph, t->executor, noise_grains_ns[i % NOISE_GRAINS]))
                take(&r, t, i % NOISE_GRAINS, &seed);
        wishes_free(w);
    }
    return r;
}

/* Frees the results. */
static check check_of(results r, const char *id)
{
    curve_list curves = curves_collect(&r);
    FOR_EACH (c, curves)
        curve_find_g90(c);
    probe_index probes = probe_index_make(&r);
    check_list checks = {0};
    verdict_list verdicts = {0};
    judge_claims(&(evidence){&r, &curves, &probes, NULL}, &checks, &verdicts);
    check wanted = {.verdict = NOT_TESTABLE};
    FOR_EACH (c, checks)
        wanted = strcmp(c->id, id) == 0 ? *c : wanted;
    free(checks.items);
    free(verdicts.items);
    probe_index_free(&probes);
    curves_free(&curves);
    results_free(&r);
    return wanted;
}

typedef struct outcomes {
    int of[JUDGEMENTS], trials;
} outcomes;

static void count(outcomes *o, check c)
{
    o->of[c.verdict]++;
    o->trials++;
}

static void expect_rates(const char *what, outcomes o, judgement right, double least_right)
{
    int wrong = o.of[right == CONSISTENT ? CONTRADICTED : CONSISTENT];
    cr_log_info("%s: %d right and %d wrong of %d", what, o.of[right], wrong, o.trials);
    cr_expect_lt(wrong, 0.05 * o.trials, "%s: %d of %d are wrong", what, wrong, o.trials);
    cr_expect_geq(o.of[right], least_right * o.trials, "%s: %d of %d are right", what, o.of[right],
                  o.trials);
}

/* The point that is moved is each of the four coarsest in turn, where no other c makes up for it.
 */
static outcomes judge_model(truth t, int rounds, int passes)
{
    outcomes o = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        t.moved = NOISE_GRAINS - 1 - trial % 4;
        count(&o, check_of(simulate(&t, rounds, passes, (uint64_t)trial),
                           lasting_format("model.%s.pipeline", t.executor)));
    }
    return o;
}

static const truth exact[] = {{"fibers", 40, 0, 0}, {"threads", 5000, 0, 0}};

Test(error_rates, an_exact_model_is_recognised_nine_times_in_ten)
{
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        expect_rates(exact[i].executor, judge_model(exact[i], FIRST_ROUNDS, PASSES), CONSISTENT,
                     0.9);
}

Test(error_rates, a_curve_that_is_a_tenth_off_is_rejected_nine_times_in_ten)
{
    for (size_t i = 0; i < COUNT_OF(exact); i++) {
        truth off = exact[i];
        off.offset = -0.1;
        expect_rates(off.executor, judge_model(off, FIRST_ROUNDS, PASSES), CONTRADICTED, 0.9);
    }
}

Test(error_rates, seven_even_rounds_suffice_for_the_model_of_fibers)
{
    expect_rates("exact", judge_model(exact[0], 7, 0), CONSISTENT, 0.9);
    expect_rates("off", judge_model((truth){"fibers", 40, 0, -0.1}, 7, 0), CONTRADICTED, 0.9);
}

Test(error_rates, a_curve_near_the_limit_of_the_model_is_rarely_misjudged)
{
    expect_rates("0.04 off", judge_model((truth){"fibers", 40, 0, -0.04}, FIRST_ROUNDS, PASSES),
                 CONSISTENT, 0);
    expect_rates("0.06 off", judge_model((truth){"fibers", 40, 0, -0.06}, FIRST_ROUNDS, PASSES),
                 CONTRADICTED, 0);
}

Test(error_rates, g90_near_its_limit_is_rarely_misjudged_and_its_intervals_hold)
{
    static const truth cases[] = {{"fibers", 900.0 / 9, 0, 0},
                                  {"fibers", 1100.0 / 9, 0, 0},
                                  {"threads", 100e3 / 9, 0, 0},
                                  {"threads", 180e3 / 9, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *id = lasting_format("g90.%s.pipeline", cases[i].executor);
        outcomes o = {0};
        estimate g90[TRIALS / 2];
        int overlapping = 0;
        for (int trial = 0; trial < TRIALS / 2; trial++) {
            check c = check_of(simulate(&cases[i], FIRST_ROUNDS, PASSES, (uint64_t)trial), id);
            count(&o, c);
            g90[trial] = c.measured;
            for (int other = 0; other < trial; other++)
                overlapping +=
                    g90[other].low <= c.measured.high && c.measured.low <= g90[other].high;
        }
        expect_rates(id, o, i % 2 ? CONTRADICTED : CONSISTENT, 0);
        cr_expect_geq(overlapping, 0.9 * o.trials * (o.trials - 1) / 2, "%s", id);
    }
}

/* The worst case for stopping early: noise far larger than the distance from the limit. */
Test(error_rates, a_probe_just_past_its_limit_is_rarely_called_consistent)
{
    outcomes o = {0};
    for (uint64_t trial = 0; trial < 200; trial++) {
        uint64_t random = trial;
        results r = made_up_claims("{}");
        for (bool wanted = true; wanted;) {
            do
                add_probe_sample(&r, "switch", "weft", (int)r.count,
                                 30.3 * noise(&exact[1], 8, &random), "{}");
            while (r.count < FIRST_ROUNDS || r.count % 2 == 0);
            wishes *w = wishes_make(&r);
            wanted = probe_urgency(w, "switch", "weft") && r.count < 25;
            wishes_free(w);
        }
        count(&o, check_of(r, "switch.fibers"));
    }
    expect_rates("1% past", o, CONTRADICTED, 0);
}

/* ---- What is wished for ---- */

static int urgency_at(results *r, const char *executor, double grain_ns)
{
    results_find_states(r);
    wishes *w = wishes_make(r);
    int urgency = point_urgency(w, &r->samples->graph, executor, grain_ns);
    wishes_free(w);
    return urgency;
}

Test(error_rates, nothing_is_wanted_of_what_is_settled)
{
    results r = made_up_claims("{}");
    made_up_add(&r, (made_up){.c_ns = 50, .noise = 0.002});
    add_probe(&r, "switch", "weft", 5, 0.01, "{}");
    add_probe(&r, "switch", "ucontext", 165, 0.2, "{}");
    for (int grain = 0; grain < NOISE_GRAINS; grain++)
        cr_expect_eq(urgency_at(&r, "fibers", noise_grains_ns[grain]), URGENCY_NONE);
    wishes *w = wishes_make(&r);
    cr_expect_eq(probe_urgency(w, "switch", "weft"), URGENCY_NONE);
    cr_expect_eq(probe_urgency(w, "switch", "ucontext"), URGENCY_HIGH);
    wishes_free(w);
    results_free(&r);
}

Test(error_rates, a_crossing_wants_the_grains_around_it_and_between)
{
    results r = made_up_results();
    made_up_add(&r, (made_up){.c_ns = 50, .rounds = 3});
    made_up_add(&r, (made_up){"tbb", .c_ns = 50, .rounds = 3});
    for (int grain = 0; grain < NOISE_GRAINS; grain++) {
        double g = noise_grains_ns[grain];
        cr_expect_eq(urgency_at(&r, "fibers", g), g >= 250 && g <= 1000 ? URGENCY_USUAL : 0);
    }
    cr_expect_eq(urgency_at(&r, "tbb", 500), URGENCY_LOW);
    results_free(&r);
}

Test(error_rates, a_curve_that_missed_the_leading_state_is_wanted_there)
{
    results r = made_up_results();
    made_up_add(&r, (made_up){.c_ns = 50});
    made_up_add(&r, (made_up){"threads", .c_ns = 5000, .rounds = 5, .latency_ns = 235});
    cr_expect_eq(urgency_at(&r, "threads", 50), URGENCY_USUAL);
    results_free(&r);
}
