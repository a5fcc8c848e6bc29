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


def dropped(name, scenario, file, function, call="fence_full()"):
    return Fault(name, scenario, file, function, call, NOTHING)


def relaxed(name, scenario, file, function, access):
    return Fault(name, scenario, file, function, access,
                 re.sub("_acquire|_release", "_relaxed", access, count=1))


FAULTS = [
    # Dropped fences
    dropped("no-push-fence", "forked", "inline.h", "weft_push_", "WEFT_LIGHT_FENCE_()"),
    dropped("no-pop-fence", "forks", "inline.h", "weft_pop_", "WEFT_LIGHT_FENCE_()"),
    dropped("no-owner-fence", "left-behind", "share.h", "own_state_enter", "fence_light()"),
    dropped("no-forcer-fence", "forks", "share.c", "wf_force", "wf_fence_all()"),
    Fault("no-wait-without-membarrier", "forks", "fence.c", "wf_fence_all",
          "wf_now() < settled", "false"),
    dropped("no-fence-on-going-private", "forked", "share.c", "wf_lease_expired"),
    dropped("no-publisher-fence", "kicked", "idle.h", "notify"),
    dropped("no-poller-fence", "rotated", "ready.c", "wf_offer_polled"),
    dropped("no-poster-fence", "submitted", "inbox.c", "announce"),
    dropped("no-sleeper-fence", "submitted", "idle.c", "announce_sleep", "fence_after_update()"),
    dropped("no-hand-over-fence", "submitted", "idle.c", "wf_idle_end_search"),
    dropped("no-dismissal-fence", "stand-in", "idle.c", "wf_dismiss"),
    dropped("no-bell-fence", "interrupted", "choose.c", "wf_answer_bell", "fence_after_update()"),
    dropped("no-fence-on-raising-hint", "hinted", "idle.c", "wf_raise_hint"),
    dropped("no-fence-on-clearing-hint", "hinted", "steal.c", "wf_steal_by_hint"),
    dropped("no-timer-fence", "timers", "timer.c", "wf_timer_start", "fence_after_update()"),
    dropped("no-bound-fence", "timers", "timer.c", "lower_bound_to", "fence_after_update()"),
    dropped("no-alarm-fence", "timers", "monitor.c", "watch_over"),
    dropped("no-answer-fence", "relieved", "monitor.c", "wf_monitor_keep_ticking"),
    dropped("no-tick-fence", "relieved", "monitor.c", "tick"),
    dropped("no-excuse-fence", "progress", "inline.h", "weft_progress_announce_",
            "WEFT_LIGHT_FENCE_()"),
    dropped("no-watcher-fence", "progress", "progress.c", "wait_in_table", "wf_fence_all()"),
    dropped("no-writer-fence", "progress", "progress.c", "weft_progress_changed_"),
    dropped("no-waiter-fence", "progress", "progress.c", "wait_in_table"),
    dropped("no-dump-fence", "observed", "dump.c", "annotate_workers", "wf_fence_all()"),
    dropped("no-dealer-fence", "kicked", "tasks.c", "wf_deal_parts", "fence_light()"),
    dropped("no-end-fence", "own-ends", "counter.h", "counter_end_job", "fence_light()"),
    dropped("no-foreigner-fence", "own-ends", "counter.c", "wf_counter_read_for_foreigner"),
    dropped("no-fence-on-latching-ends", "own-ends", "counter.c", "wf_counter_read_for_foreigner",
            "wf_fence_all()"),
    dropped("no-fence-on-allowing-ends", "own-ends", "counter.c", "wf_counter_allow_plain_ends"),
    # Weakened orderings
    Fault("relaxed-push", "forks", "inline.h", "weft_push_",
          "WEFT_RELEASE_(&w->top, slot + WEFT_SLOT_SIZE_)",
          "store_relaxed(&w->top, slot + WEFT_SLOT_SIZE_)"),
    relaxed("relaxed-robbery", "forks", "tasks.c", "wf_rob_deque",
            "load_acquire(&victim->front.top)"),
    relaxed("relaxed-leaving", "left-behind", "share.h", "own_state_leave",
            "store_release(&w->inside, false)"),
    relaxed("relaxed-look-inside", "left-behind", "share.c", "finish_forcing",
            "load_acquire(&victim->inside)"),
    relaxed("relaxed-publish", "burst", "ring.h", "ring_publish",
            "store_release(&ring_slot(end->ring, index)->ticket, index + 1)"),
    relaxed("relaxed-slot-reuse", "burst", "ring.h", "ring_reserve",
            "load_acquire(&end->ring->oldest)"),
    relaxed("relaxed-count", "shared-counter", "counter.h", "counter_read",
            "load_acquire(&c->changes_)"),
    relaxed("relaxed-look-at-waiter", "rally", "park.c", "wake_polled",
            "load_acquire(&waiter->state)"),
    Fault("relaxed-progress", "progress", "inline.h", "weft_progress_announce_",
          "WEFT_RELEASE_(&p->value_, n)", "store_relaxed(&p->value_, n)"),
    relaxed("relaxed-stamp", "stream", "channel.c", "slot_is",
            "load_acquire(stamp_at(c, position))"),
    # Skipped rechecks
    Fault("pop-ignores-bell", "forks", "inline.h", "weft_pop_", "WEFT_LOAD_(&w->bell)", "0"),
    Fault("push-ignores-bell", "forked", "inline.h", "weft_push_", "WEFT_LOAD_(&w->bell)", "0"),
    Fault("dealer-ignores-bell", "kicked", "tasks.c", "wf_deal_parts",
          "load_relaxed(&w->front.bell)", "0"),
    Fault("end-ignores-latch", "own-ends", "counter.h", "counter_end_job",
          "load_acquire(&c->lock_)", "0"),
    Fault("zero-is-not-settled", "own-ends", "counter.c", "wf_counter_settle",
          "load_relaxed(&c->own_ends_) != 0", "false"),
    dropped("rotation-is-not-offered", "rotated", "park.c", "rotate_polled",
            "wf_offer_polled(w)"),
    Fault("owner-ignores-bell", "left-behind", "share.h", "own_state_enter",
          "load_relaxed(&w->front.bell)", "0"),
    Fault("forcer-ignores-inside", "left-behind", "share.c", "finish_forcing",
          "load_acquire(&victim->inside)", "false"),
    Fault("forcer-ignores-answer", "forks", "share.c", "finish_forcing",
          "forced ? victim->level : LEVELS", "(forced = true, LEVEL_NORMAL)"),
    Fault("thief-ignores-mode", "chained", "ready.c", "wf_steal_fiber",
          "is_sharing(victim) ? take_for_thief(ready, level, evict) : NULL",
          "take_for_thief(ready, level, evict)"),
    Fault("private-beside-sleeper", "forked", "share.c", "wf_lease_expired",
          "has_sleepers(w->scheduler, w->level)", "false"),
    dropped("sleeper-does-not-force", "forked", "idle.c", "last_look",
            "wf_force(s, hides_from_sleepers)"),
    Fault("no-last-look", "kicked", "idle.c", "last_look", "level_of_work(s)", "LEVELS"),
    dropped("shunned-work-is-not-handed-over", "shunned", "idle.c", "last_look",
            "hand_over(s, 0)"),
    Fault("no-look-at-mail", "rally", "idle.c", "has_reason_to_stay", "wf_has_mail(w)", "false"),
    Fault("no-hand-over", "kicked", "idle.c", "wf_idle_end_search", "discharge(w)",
          "(discharge(w), roused = false)"),
    Fault("waking-worker-owes-no-look", "distracted", "idle.c", "withdraw",
          "enlist(w, 1)", "false"),
    Fault("no-look-at-polled", "left-behind", "idle.c", "level_of_work",
          "wf_polls_for_thieves(w)", "false"),
    dropped("polled-is-not-offered", "left-behind", "ready.h", "offer_polled",
            "wf_offer_polled(w)"),
    Fault("no-look-when-leaving", "stand-in", "idle.c", "wf_idle_vacate",
          "wf_has_mail(w)", "false"),
    dropped("poster-rings-nobody", "interrupted", "inbox.c", "announce",
            "wf_ring_all(s, BELL_LOOK)"),
    dropped("searcher-rings-nobody", "interrupted", "idle.c", "hand_over",
            "wf_ring_all(s, BELL_LOOK)"),
    Fault("no-recheck-of-count", "counter", "counter.c", "wf_counter_enter",
          "counter_read_latched(c, stamp)", "INT64_MAX"),
    Fault("no-recheck-of-stamp", "counter", "counter.c", "stop_polling",
          "latch_close(&c->lock_)", "(latch_close(&c->lock_), wanted - STAMP_STEP)"),
    Fault("count-read-without-latch", "seen-kick", "counter.c", "weft_counter_value",
          "counter_add(current_worker(), (weft_counter *)c, 0)", "counter_read(c)"),
    Fault("no-recheck-of-hint", "hinted", "steal.c", "wf_steal_by_hint",
          "is_offered(s, level)", "false"),
    Fault("no-recheck-of-deadline", "timers", "monitor.c", "watch_over",
          "next_errand(s) >= alarm", "true"),
    dropped("last-frame-is-not-reported", "last-frame", "life.c", "leave_seat",
            "wf_monitor_nudge(s, frames_end)"),
    Fault("urgent-fiber-is-hidden", "overshadowed", "share.c", "sharing_is_needed",
          "above < w->level", "false"),
    Fault("no-look-at-timer-latch", "timers", "timer.c", "wf_timers_fire",
          "load_acquire(&timers->latch)", "0"),
    Fault("no-recheck-of-progress", "progress", "progress.c", "wait_in_table",
          "load_acquire(&p->value_) >= n", "false"),
    Fault("excused-despite-waiters", "progress", "progress.c", "weft_progress_changed_",
          "!watch->heaps", "true"),
    dropped("head-is-not-frozen", "stream", "channel.c", "close_and_freeze",
            "fetch_or(&c->ends[FULL].position, FROZEN)"),
    Fault("frozen-end-ignores-copier", "stream", "channel.c", "move_frozen",
          "slot_is(c, position, takes)", "true"),
    Fault("thaw-despite-waiters", "stream", "channel.c", "thaw_and_open",
          "!waitlist_first(&c->list)", "true"),
    Fault("polled-by-wrong-worker", "carried", "ready.h", "may_poll",
          "may_run_on(w->fiber->job, w)", "true"),
    dropped("no-relief", "held-up", "monitor.c", "tick", "relieve_stuck_workers(s)"),
    dropped("relief-does-not-force", "relieved", "monitor.c", "relieve_stuck_workers",
            "wf_force(s, is_stuck)"),
    Fault("no-look-at-buried-job", "buried", "choose.c", "take_out_of_turn",
          "take_overdue(p)", "NO_CHOICE"),
    Fault("no-look-for-urgent-work", "urgent", "choose.c", "choose_down_to",
          "wf_steal_by_hint(w, level)", "NO_CHOICE"),
    # A waiter that is published early, and other things taken twice
    Fault("waiter-published-early", "rally", "sched.h", "fiber_is_vacant",
          "load_acquire(&fiber->occupied)", "false"),
    Fault("owner-takes-unopposed", "tree", "ring.h", "ring_take_newest",
          "ring_claim(end->ring, index)",
          "ring_holds(end->ring, index)"
          " && (store_relaxed(&ring_slot(end->ring, index)->ticket, 0), true)"),
    Fault("deadline-and-waker-both-wake", "tokens", "sched.h", "waiter_claim",
          "compare_and_swap(&waiter->claim, UNCLAIMED, by)",
          "(store_relaxed(&waiter->claim, by), true)"),
    Fault("time-out-drops-token", "tokens", "waitlist.h", "waitlist_await",
          "waitlist_park(list, w, &waiter)",
          "waitlist_park(list, w, &waiter) && (load_relaxed(&waiter.claim) != CLAIMED_BY_DEADLINE"
          " || (waitlist_close(list), false))"),
    # Freeing too soon
    dropped("wait-returns-before-signal-ends", "joins", "counter.h", "counter_has_reached",
            "counter_let_change_finish(c)"),
    dropped("channel-is-freed-while-latched", "stream", "channel.c", "weft_channel_destroy",
            "waitlist_close(&c->list)"),
    dropped("destroy-ignores-visitors", "shutdown", "life.c", "wf_scheduler_free",
            "wf_await_visitors(s)"),
    Fault("destroy-ignores-waiting-jobs", "shutdown", "idle.c", "no_job_is_left",
          "waiting == 0", "true"),
    Fault("destroy-ignores-deferred-jobs", "deferred", "idle.c", "no_job_is_left",
          "tally_read(&tally->deferred)", "tally_read(&tally->deferred_started)"),
    Fault("destroy-ignores-monitor", "relieved-late", "idle.c", "announce_sleep",
          "load_acquire(&s->monitor.relieving)", "false"),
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
