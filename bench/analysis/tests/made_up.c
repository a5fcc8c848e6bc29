#include "made_up.h"

#include "support/stats.h"

static const double GRAINS[MADE_UP_GRAINS] = {50, 250, 1e3, 5e3, 25e3, 1e5, 1e6};

results made_up_results(void)
{
    results r = {.machine = json_pack("{si}", "format", 1), .samples = json_object()};
    results_find_states(&r);
    return r;
}

static double jitter(uint64_t *random, double share)
{
    return 1 + share * ((double)random_below(random, 2001) / 1000 - 1);
}

void made_up_add(results *r, made_up curve)
{
    const int segments = 1000;
    for (int i = 0; i < (curve.rounds ? curve.rounds : 9) * MADE_UP_GRAINS; i++) {
        int block = curve.first_round * MADE_UP_GRAINS + i;
        uint64_t block_random = (uint64_t)block;
        double g = GRAINS[i % MADE_UP_GRAINS];
        double cost = curve.c_ns * jitter(&block_random, curve.block_noise);
        double wall = segments * ((curve.slope > 0 ? curve.slope : 1) * g + cost) / 2;
        results_add(r, json_pack("{ss s{si} ss si si si si sf si sf sf sf}", "scenario", "pipeline",
                                 "shape", "width", curve.width ? curve.width : 8, "executor",
                                 curve.executor ? curve.executor : "fibers", "workers", 2, "cores",
                                 2, "round", block / MADE_UP_GRAINS, "block", block, "grain_ns", g,
                                 "segments", segments, "wall_ns",
                                 wall * jitter(&curve.seed, curve.noise), "serial_ns", segments * g,
                                 "latency_ns", curve.latency_ns > 0 ? curve.latency_ns : 50));
    }
    results_find_states(r);
}
