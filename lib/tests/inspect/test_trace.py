"""What a trace holds, read by the rules of Chrome's Trace Event Format."""

import json
import os
import random
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal

import pytest


@dataclass
class Slice:
    name: str
    lane: str
    depth: int
    args: dict
    begin: Decimal


class Trace:
    """Refuses whatever a viewer would have to drop or guess at."""

    def __init__(self, scene, workers, max_events=0, names=()):
        command = [os.environ["WEFT_TRACED"], scene, str(workers), str(max_events), *names]
        text = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
        document = json.loads(text.decode("utf-8"), parse_float=Decimal)
        events = document["traceEvents"]
        assert len({event["pid"] for event in events}) == 1
        self.dropped = document["otherData"]["dropped_events"]
        self.lanes = {event["tid"]: event["args"]["name"] for event in events
                      if event["ph"] == "M" and event["name"] == "thread_name"}
        self.slices, self.marks = [], []
        self.flows = defaultdict(dict)
        for tid, lane in self.lanes.items():
            self.read_lane(lane, [e for e in events if e["tid"] == tid and e["ph"] != "M"])
        assert {event["tid"] for event in events} == set(self.lanes)

        self.by_kind = defaultdict(list)
        for (kind, _, _), ends in sorted(self.flows.items(), key=lambda flow: flow[1]["f"][0]):
            (sent, source), (received, target) = ends["s"], ends["f"]
            assert sent <= received
            self.by_kind[kind].append((source.name, target.name))
        self.arrows = self.by_kind["wake"]

    def read_lane(self, lane, events):
        times = [event["ts"] for event in events]
        assert times == sorted(times) and all(time >= 0 for time in times)
        shared = Counter(times)
        assert all(shared[event["ts"]] == 1 for event in events if event["ph"] in "BE")
        stack = []
        for event in events:
            if event["ph"] == "B":
                stack.append(Slice(event["name"], lane, len(stack), event.get("args", {}),
                                   event["ts"]))
                self.slices.append(stack[-1])
            elif event["ph"] == "E":
                stack.pop().args.update(event.get("args", {}))
            elif event["ph"] == "i":
                self.marks.append(event["name"])
            else:
                # Without bp, a flow would end in the next slice and not the enclosing one.
                assert (event["ph"], event.get("bp")) in [("s", None), ("f", "e")]
                ends = self.flows[event["cat"], event["name"], event["id"]]
                assert event["ph"] not in ends
                ends[event["ph"]] = event["ts"], stack[-1]
        assert not stack


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_each_worker_has_a_lane_even_in_an_empty_trace(workers):
    trace = Trace("names", workers)
    assert list(trace.lanes.values()) == [f"worker {i}" for i in range(workers)]
    assert (trace.slices, trace.dropped) == ([], 0)


def names_in_trace(names):
    trace = Trace("names", 1, names=names)
    assert trace.slices[0].name == "root"
    return [piece.name for piece in trace.slices if piece.name != "root"]


def test_names_stay_text():
    names = ['"},{"ph":"X', "back\\slash\\", "line\nbreak\t\x01\x7f\x9b", "%s%n", "</script>",
             "é 織 \U0001f9f5 \u2028 \U0010ffff", "x" * 100_000]
    assert names_in_trace([name.encode() for name in names] + [b""]) == names + ["job"]


def test_any_bytes_give_valid_json_and_keep_their_valid_parts():
    edges = [0x22, 0x41, 0x5c, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbe, 0xc0, 0xc1, 0xc2, 0xdf,
             0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xf8, 0xff]
    generator = random.Random(1)
    names = [bytes(generator.choices(edges, k=generator.randint(1, 7))) for _ in range(5000)]
    for name, written in zip(names, names_in_trace(names), strict=True):
        assert written.replace("\ufffd", "") == name.decode(errors="ignore")
        assert ("\ufffd" in written) == ("\ufffd" in name.decode(errors="replace"))


def test_arrows_come_from_whatever_ended_the_wait():
    trace = Trace("sources", 1)
    assert trace.arrows == [("setter", "inner"), ("child", "root"), ("signal", "root"),
                            ("deadline", "root")]
    assert {s.lane for s in trace.slices if s.name == "signal"} == {"other threads"}


def test_slices_nest_and_say_where_they_suspend():
    trace = Trace("sources", 1)
    jobs = [s for s in trace.slices if "fiber" in s.args]
    assert [(s.name, s.depth, s.args.get("suspends in")) for s in jobs] == [
        ("root", 0, None), ("inner", 1, "weft_event_wait"), ("setter", 0, None),
        ("inner", 0, None), ("root", 0, "weft_wait_until"), ("child", 0, None),
        ("root", 0, "weft_yield"), ("other", 0, None), ("root", 0, "weft_blocking"),
        ("root", 0, "weft_sleep"), ("root", 0, None)]
    assert jobs[0].args["fiber"] == jobs[1].args["fiber"] != jobs[2].args["fiber"]


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_each_resume_has_an_arrow_from_its_partner(workers):
    trace = Trace("pairs", workers)
    for name, partner in [("ping", "pong"), ("pong", "ping"), ("tick", "tock"), ("tock", "tick")]:
        suspensions = sum(s.name == name and s.args.get("suspends in", "").startswith("weft_")
                          for s in trace.slices)
        sources = Counter(source for source, target in trace.arrows if target == name)
        assert set(sources) <= {partner} and sources[partner] >= suspensions
    assert len(trace.arrows) >= (400 if workers == 1 else 1)


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_a_wait_that_was_already_over_has_an_arrow_from_what_it_needed(workers):
    trace = Trace("over", workers)
    waits = Counter(arrow for arrow in trace.by_kind["wait"] if arrow[1] != "root")
    assert waits == Counter([
        ("step 1", "needs step 1"), ("step 1", "needs step 2"), ("step 2", "needs step 2"),
        ("row 5", "needs row 4"), ("setter", "needs event"), ("releaser", "needs token"),
        ("sender", "needs item"), ("needs item", "needs room"), ("closer", "needs end"),
        ("early", "last at barrier"), ("before", "after")])


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_every_start_has_its_kick_and_every_join_its_ends(workers):
    trace = Trace("forks", workers)
    children = {"kicked": 3, "batched": 1000, "weft_join": 1, "weft_for": 5, "urgent": 1}
    assert Counter(trace.by_kind["kick"]) == {("root", name): n for name, n in children.items()}
    assert Counter(trace.by_kind["wait"]) == {(name, "root"): n for name, n in children.items()}


def test_each_slice_of_a_job_leads_to_its_next():
    assert Trace("sources", 1).by_kind["resume"] == [("inner", "inner")] + 5 * [("root", "root")]


def test_what_a_plain_thread_starts_follows_what_it_waited_for():
    trace = Trace("frames", 2)
    assert trace.by_kind["kick"] == [("signal", "root"), ("signal", "frame"), ("signal", "root")]
    assert trace.by_kind["wait"] == [("root", "wait"), ("frame", "wait"), ("root", "wait")]
    assert trace.by_kind["resume"].count(("wait", "signal")) == 2


def test_a_full_lane_keeps_its_first_events_and_counts_the_rest():
    trace = Trace("names", 1, max_events=10, names=list("abcdefghij"))
    assert [piece.name for piece in trace.slices] == ["root", "a", "b", "c"]
    assert trace.dropped == 30
    assert trace.marks == ["full: 30 events dropped"]


@pytest.mark.parametrize("max_events", [1, 7, 5000])
@pytest.mark.parametrize("workers", [1, 2, 8])
def test_a_trace_may_begin_and_end_anywhere(workers, max_events):
    for _ in range(3):
        trace = Trace("midstream", workers, max_events)
        names = {piece.name for piece in trace.slices}
        # "signal": the trace began between a job's end and the drop of its counter.
        assert names and names <= {"root", "lane", "errand", "deadline", "signal", "wait"}
        assert max_events < 100 or ("errand" in names and trace.arrows)
