"""Summaries in the format of docs/results.md, with figures that follow the model exactly."""

GRAINS = [50, 100, 250, 500, 1000, 2500, 10_000, 30_000, 100_000, 1_000_000]
SCENARIOS = ["fork-join", "pipeline", "wavefront", "tree"]
COSTS = {"fibers": 60, "threads": 6000, "pool": 2500, "threads-spin": 25, "callbacks": 45,
         "fibers-shared": 400, "coroutines": 80, "pool-elastic": 9000, "thread-per-task": 24_000,
         "tbb": 130, "openmp": 300, "boost-fiber": 640, "go": 900,
         "pool-spin": 70, "rayon": 90, "java": 700}
PEERS = ["tbb", "openmp", "boost-fiber", "go", "rayon", "java"]


def around(value):
    return [value * 0.97, value * 1.03]


def graph(scenario, workers=2, state=0):
    shape = {"input": "generated"} if scenario.startswith("flac") else {"width": 4}
    return {"scenario": scenario, "shape": shape, "variant": "", "workers": workers,
            "cores": workers, "added_cost_ns": 0, "state": state}


def curve(scenario, executor, workers=2, state=0):
    c = COSTS.get(executor, 500) * workers / 2
    points = [{"grain_ns": g, "g_ns": g, "efficiency": g / (g + c), "c_ns": c, "c_ci_ns": around(c),
               "efficiency_ci": around(g / (g + c)), "speedup": workers * g / (g + c),
               "speedup_ci": around(workers * g / (g + c)), "ceiling": 0.99} for g in GRAINS]
    return {**graph(scenario, workers, state), "executor": executor, "latency_ns": 55,
            "role": "peer" if executor in PEERS or executor not in COSTS else "baseline",
            "c_ns": c, "c_ci_ns": around(c), "model_c_ns": c, "slope": 1,
            "slope_ci": around(1), "fits": True,
            "g50_ns": c, "g50_ci_ns": around(c), "g50_kind": "crossing", "g90_ns": 9 * c,
            "g90_ci_ns": around(9 * c), "g90_kind": "crossing", "suspended_share": 0.5,
            "points": points}


def ratio(scenario, peer, grain):
    value = COSTS["fibers"] / COSTS[peer]
    return {**graph(scenario), "metric": "c" if grain else "g90", "grain_ns": grain,
            "executor": "fibers", "against": peer, "role": "peer", "best_peer": peer == "tbb",
            "value_ns": COSTS["fibers"], "against_ns": COSTS[peer], "ratio": value,
            "ratio_ci": around(value), "efficiency": 0.9, "against_efficiency": 0.8,
            "counts": grain != 50}


def cost(operation, implementation, ns):
    ours = implementation == "weft"
    return {"id": f"{operation}.{implementation}", "operation": operation, "what": "one of them",
            "implementation": implementation, "role": "ours" if ours else "equivalent", "ns": ns,
            "ci_ns": around(ns), "cpu_ns": ns, "kernel_switches": 0, "best": not ours,
            "ratio": None if ours else 5 / ns, "ratio_ci": None if ours else around(5 / ns)}


def claim(subject, verdict):
    return {"id": f"switch.{subject}", "claim_id": "switch", "subject": subject,
            "measurement": "ping-pong", "claimed": "10 ns", "rule": "at most 30 ns", "measured": 5,
            "measured_text": "5 ns", "ratio": 0.5, "verdict": verdict, "direction": None,
            "reason": None}


def workload_series(executor, control):
    points = [{**point, "ceiling": 1.98, "frame_latency_ns": 8 * point["g_ns"]}
              for point in curve("", executor)["points"]]
    return {"executor": executor, "control": control, "points": points[4:]}


def timeline_run(executor, period):
    spans = [{"start_ns": start, "end_ns": start + 10_000, "cpu": n % 2, "task": n % 8}
             for n, start in enumerate(range(0, 390_000, period))]
    return {"executor": executor, "work_share": 5000 / period, "finished": len(spans),
            "spans": spans}


def machine():
    return {"format": 1, "started": "2027-01-02T09:30:00Z", "command_line": ["weft-bench", "run"],
            "cpu": {"model": "Made-up CPU"}, "topology": {"cores": 2, "l2_bytes": 1 << 20},
            "system": {"governor": None, "mitigations": {"spectre_v2": "Retpolines"}}}


def summary(scenarios=("pipeline",), executors=("fibers", "threads")):
    """A sweep alone."""
    return {"format": 1, "machine": machine(), "answer": ["Fibers reach 90% from 540 ns."],
            "screen": ["fibers    60 ns", "threads    6 us"],
            "headline": {"claimed": [{"executor": "fibers", "c_ns": 100}]},
            "latency_states": [{"latency_ns": 55, "low_ns": 50, "high_ns": 65, "samples": 90}],
            "curves": [curve(s, e) for s in scenarios for e in executors]}


def full_summary(scenarios=("pipeline",)):
    """Every section, and every executor."""
    full = summary(scenarios, COSTS)
    full["curves"] += [curve(s, e, workers)
                       for s in scenarios for e in COSTS for workers in (1, 4)]
    full["latency_states"].append({"latency_ns": 235, "low_ns": 220, "high_ns": 250, "samples": 9})
    return full | {
        "other_curves": [curve(s, "fibers", state=1) for s in scenarios],
        "ratios": [ratio(s, p, g) for s in scenarios for g in [*GRAINS[:6], None] for p in PEERS],
        "warnings": [{"id": "load", "text": "The machine was busy.", "remedy": "Stop the rest."}],
        "failures": [{"what": "go on tree", "problem": "it hung"}],
        "samples": {"total": 100, "used": 99, "set_aside": {"steal": 1}},
        "not_run": [{"scenario": "tree", "executor": "pool", "reason": "it deadlocks"}],
        "costs": [cost("switch", "weft", 5), cost("switch", "boost", 6),
                  cost("yield", "weft", 5), cost("yield", "pthread", 900)],
        "counters": [{**graph("tree"), "executor": "fibers", "grain_ns": 1000, "domain": "user",
                      "events": {"PAPI_TOT_CYC": {"per_segment": 4320},
                                 "PAPI_BR_MSP": {"per_segment": None, "reason": "no such event",
                                                 "remedy": "name another"}}}],
        "claims": [claim("weft", "consistent"), claim("ucontext", "contradicted")],
        "verdicts": [{"id": "switch", "text": "A switch costs 10 ns", "verdict": "mixed",
                      "holds": "on weft", "fails": "on ucontext", "open": None}],
        "wake_latency": [{"executor": "threads", "points": [
            {"idle_ns": idle, "p50_ns": 9000, "p90_ns": 20_000, "p99_ns": 60_000}
            for idle in (10_000, 1_000_000)]}],
        "workloads": [{**graph("flac"),
                       "series": [workload_series("fibers", False),
                                  workload_series("pool", True)]}],
        "timeline": {"scenario": "pipeline", "grain_ns": 10_000, "cpus": [0, 1],
                     "window_ns": 400_000, "latency_ns": 55,
                     "runs": [timeline_run("threads", 9000), timeline_run("fibers", 5100)]},
    }


def comparison():
    runs = [{"label": label, "machine": machine(), "curves": summary()["curves"]}
            for label in ("before", "after")]
    ratios = [{**graph("pipeline"), "run": 1, "executor": "fibers", "grain_ns": grain,
               "base_ns": 60, "value_ns": 90, "ratio": 1.5, "ratio_ci": around(1.5),
               "regression": grain is None} for grain in (250, 1000, None)]
    return {"format": 1, "answer": ["It got slower."], "comparison": {
        "runs": runs, "ratios": ratios,
        "costs": [{"run": 1, "id": "yield.weft", "base_ns": 12, "value_ns": 6, "ratio": 0.5,
                   "ratio_ci": around(0.5), "across_states": True, "regression": None}],
        "differences": [{"what": "build.commit", "values": ["abc", "def"]}],
        "skipped": [{"run": 1, "scenario": "tree", "executor": "go", "workers": 2,
                     "reason": "only in one run"}]}}
