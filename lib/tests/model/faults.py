"""Faults that the checker must catch, as edits to a copy of the library.

All are planted in one copy, each behind a test of `model_fault`, so one build serves them all.
"""

import re
from typing import NamedTuple


class Fault(NamedTuple):
    name: str
    scenario: str  # that catches it
    file: str
    function: str
    right: str  # an expression that occurs once in that function
    wrong: str


NOTHING = "(void)0"

FAULTS = [
    # Dropped fences
    Fault("no-pusher-fence", "kicked", "ready.h", "ready_notify", "fence_light()", NOTHING),
    Fault("no-membarrier", "kicked", "idle.c", "reveal_pushes", "wf_fence_heavy()", "true"),
    Fault("no-fallback-fence", "kicked", "ready.c", "wf_ready_notify_carefully",
          "fence_full()", NOTHING),
    Fault("no-sleeper-fence", "submitted", "idle.c", "announce_sleep",
          "fence_after_update()", NOTHING),
    Fault("no-hand-over-fence", "submitted", "idle.c", "wf_idle_end_search",
          "fence_after_update()", NOTHING),
    Fault("no-visitor-fence", "submitted", "ready.c", "wf_ready_post", "fence_full()", NOTHING),
    Fault("no-mail-fence", "rally", "idle.c", "wf_idle_wake", "fence_full()", NOTHING),
    Fault("no-timer-fence", "timers", "timer.c", "wf_timer_start",
          "fence_after_update()", NOTHING),
    Fault("no-dump-fence", "observed", "dump.c", "annotate_workers", "wf_fence_heavy()", "true"),
    # Weakened orderings
    Fault("relaxed-publish", "burst", "ring.h", "ring_publish",
          "store_release(&ring_slot(end->ring, index)->ticket, index + 1)",
          "store_relaxed(&ring_slot(end->ring, index)->ticket, index + 1)"),
    Fault("relaxed-slot-reuse", "burst", "ring.h", "ring_reserve",
          "load_acquire(&end->ring->oldest)", "load_relaxed(&end->ring->oldest)"),
    Fault("relaxed-count", "shared-counter", "counter.h", "counter_read",
          "load_acquire(&c->changes_)", "load_relaxed(&c->changes_)"),
    Fault("relaxed-look-at-waiter", "rally", "park.c", "wake_watched",
          "load_acquire(&waiter->state)", "load_relaxed(&waiter->state)"),
    # Skipped rechecks
    Fault("no-last-look", "kicked", "idle.c", "wf_idle_sleep", "wf_work_to_steal(s)", "false"),
    Fault("no-look-at-mail", "rally", "idle.c", "has_reason_to_stay",
          "wf_ready_has_mail(w)", "false"),
    Fault("no-hand-over", "kicked", "idle.c", "wf_idle_end_search", "wf_idle_wake_any(s)", NOTHING),
    Fault("woken-worker-owes-no-look", "distracted", "idle.c", "wake", "enlist(w, 1)", "false"),
    Fault("waking-worker-owes-no-look", "distracted", "idle.c", "withdraw",
          "enlist(w, 1)", "false"),
    Fault("no-look-at-watch", "woken", "steal.c", "workers_hold_tasks",
          "wf_watch_is_quiet(&w->watch)", "true"),
    Fault("no-look-when-leaving", "stand-in", "idle.c", "wf_idle_vacate",
          "wf_ready_has_mail(w)", "false"),
    Fault("no-recheck-of-count", "counter", "counter.c", "park_on",
          "counter_read(c) <= at_most", "false"),
    Fault("count-read-without-latch", "seen-kick", "counter.c", "weft_counter_value",
          "load_relaxed(&c->own_kicks_) == 0", "(changes += load_relaxed(&c->own_kicks_), true)"),
    Fault("no-recheck-of-hint", "kicked", "steal.c", "wf_steal_by_hint",
          "workers_hold_tasks(s, level)", "false"),
    Fault("no-timekeeper", "timers", "idle.c", "wf_idle_cover_timers",
          "wf_idle_wake_any(s)", NOTHING),
    Fault("no-look-at-timer-latch", "timers", "timer.c", "wf_timers_fire",
          "load_acquire(&timers->latch)", "0"),
    Fault("no-keeper-after-firing", "timers", "timer.c", "wf_timers_fire",
          "wf_idle_cover_timers(s)", NOTHING),
    Fault("watched-by-wrong-worker", "carried", "watch.h", "watch_accepts",
          "may_run_on(w->fiber->job, w)", "true"),
    Fault("no-look-at-stuck-worker", "held-up", "choose.c", "audit",
          "relieve_stuck_worker(w, first, last)", NOTHING),
    Fault("no-look-at-buried-job", "buried", "choose.c", "take_for_turn",
          "has_buried_job(w, level)", "false"),
    Fault("no-look-for-urgent-work", "urgent", "choose.c", "wf_choose_carefully",
          "wf_steal_by_hint(w, level)", "NULL"),
    # A waiter that is published early, and other things taken twice
    Fault("waiter-published-early", "rally", "sched.h", "fiber_is_vacant",
          "load_acquire(&fiber->occupied)", "false"),
    Fault("owner-takes-unopposed", "tree", "ring.h", "ring_take_newest",
          "ring_claim(end->ring, index, alone)",
          "ring_holds(end->ring, index) && ring_claim(end->ring, index, true)"),
    Fault("deadline-and-waker-both-wake", "tokens", "sched.h", "waiter_claim",
          "compare_and_swap(&waiter->claim, UNCLAIMED, by)",
          "(store_relaxed(&waiter->claim, by), true)"),
    Fault("time-out-drops-token", "tokens", "waitlist.h", "waitlist_await",
          "waitlist_park(list, w, &waiter)",
          "waitlist_park(list, w, &waiter) && (load_relaxed(&waiter.claim) != CLAIMED_BY_DEADLINE"
          " || (waitlist_close(list), false))"),
    # Freeing too soon
    Fault("wait-returns-before-signal-ends", "joins", "counter.h", "counter_has_reached",
          "counter_let_change_finish(c)", NOTHING),
    Fault("destroy-ignores-visitors", "shutdown", "scheduler.c", "wf_scheduler_free",
          "load_acquire(&s->visitors)", "0"),
    Fault("destroy-ignores-waiting-jobs", "shutdown", "idle.c", "no_job_is_left",
          "suspended == 0", "true"),
]


def plant(fault, text):
    """Return `text`, the source of the fault's file, with the fault in it."""
    definition = re.search(rf"^\w[^\n;]*\b{fault.function}\([^;{{]*\)\n{{\n.*?^}}", text,
                           re.MULTILINE | re.DOTALL)
    body = definition.group() if definition else ""
    if body.count(fault.right) != 1:
        raise SystemExit(f"fault {fault.name} no longer applies: `{fault.right}` must occur once "
                         f"in {fault.function} of {fault.file}. Update faults.py.")
    choice = f"(model_fault == {number_of(fault)} ? ({fault.wrong}) : ({fault.right}))"
    return text.replace(body, body.replace(fault.right, choice))


def number_of(fault):
    return FAULTS.index(fault) + 1
