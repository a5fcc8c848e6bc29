#include "sched/monitor.h"

#include "os/fatal.h"
#include "sched/counter.h"
#include "sched/idle.h"
#include "sched/inbox.h"
#include "sched/ready.h"
#include "sched/timer.h"

void wf_monitor_nudge(weft_scheduler *s, int64_t time)
{
    struct monitor *monitor = &s->monitor;
    if (time < load_relaxed(&monitor->alarm)) {
        fetch_add(&monitor->nudges, 1);
        wf_futex_wake(&monitor->nudges);
    }
}

void wf_monitor_keep_ticking(weft_scheduler *s)
{
    if (load_relaxed(&s->monitor.answered))
        return;
    store_relaxed(&s->monitor.answered, true);
    fence_full(); /* pairs with the alarm's fence */
    wf_monitor_nudge(s, wf_now() + TICK_NS);
}

/* ---- A tick ---- */

static bool is_stuck(struct worker *w)
{
    return (load_relaxed(&w->front.bell) & BELL_TICK) && !load_relaxed(&w->sleep.asleep);
}

/* Workers that never run dry never steal, so what waits behind a long job is brought to them. */
static void relieve(struct worker *stuck, enum level level)
{
    weft_scheduler *s = stuck->scheduler;
    struct public_tasks *tasks = &stuck->tasks[level];
    for (struct fiber *fiber; is_stuck(stuck) && (fiber = wf_steal_fiber(stuck, level, true));) {
        tally_add(&s->monitor.moved, 1);
        wf_post_fiber(s, fiber);
    }
    struct task task;
    if (queue_length(&s->for_any.jobs[level]) > 0 ||
        !(wf_queue_take(&tasks->backlog, QUEUE_OLDEST, NULL, &task, 1) ||
          ring_steal(&tasks->ring, &task)))
        return;
    tally_add(&s->monitor.moved, 1);
    if (!wf_post_job(s, level, &task, NULL))
        wf_fatal("out of memory for the queue of jobs");
}

static void relieve_stuck_workers(weft_scheduler *s)
{
    wf_force(s, is_stuck);
    for (int i = 0; i < s->worker_count; i++)
        for (enum level level = 0; level < LEVELS && is_stuck(&s->workers[i]); level++)
            if (!has_sleepers(s, level))
                relieve(&s->workers[i], level);
}

static void tick(weft_scheduler *s)
{
    store_relaxed(&s->monitor.relieving, true);
    fence_full(); /* also between clearing `answered` and reading the bells */
    if (s->worker_count > 1)
        relieve_stuck_workers(s);
    store_release(&s->monitor.relieving, false);
    wf_counter_allow_plain_ends(wf_now());
    wf_ring_all(s, BELL_TICK);
}

/* ---- The thread ---- */

/* A program that has stopped calling weft_run has no frame to spoil. */
static void release_stand_in(weft_scheduler *s, int64_t now)
{
    wf_lock(&s->seat.lock);
    /* A caller that is coming or going may have yet to set its own time. */
    int64_t due = load_relaxed(&s->root.frames_end);
    int64_t again = s->seat.caller ? now + FRAME_NS : WEFT_FOREVER;
    bool released =
        now >= due && compare_and_swap(&s->root.frames_end, due, again) && !s->seat.caller;
    if (released)
        store_relaxed(&s->spares_main, false);
    wf_unlock(&s->seat.lock);
    fence_full();
    if (released)
        wf_idle_wake(&s->workers[0], true);
}

static int64_t next_errand(const weft_scheduler *s)
{
    int64_t deadline = load_relaxed(&s->next_deadline);
    int64_t frames_end = load_relaxed(&s->root.frames_end);
    return deadline < frames_end ? deadline : frames_end;
}

static void watch_over(void *scheduler)
{
    weft_scheduler *s = scheduler;
    struct monitor *monitor = &s->monitor;
    wf_thread_be_prompt();
    for (int64_t next_tick = WEFT_FOREVER;;) {
        uint32_t nudges = load_acquire(&monitor->nudges);
        if (load_relaxed(&monitor->dismissed))
            return;
        int64_t now = wf_now();
        if (now >= load_relaxed(&s->next_deadline))
            wf_timers_fire(s, NULL);
        if (now >= load_relaxed(&s->root.frames_end))
            release_stand_in(s, now);
        if (now >= next_tick) {
            bool answered = exchange(&monitor->answered, false);
            next_tick = answered ? now + TICK_NS : WEFT_FOREVER;
            if (answered)
                tick(s);
        } else if (next_tick == WEFT_FOREVER && load_relaxed(&monitor->answered)) {
            next_tick = now + TICK_NS;
        }

        int64_t errand = next_errand(s);
        int64_t alarm = errand < next_tick ? errand : next_tick;
        store_relaxed(&monitor->alarm, alarm);
        fence_full(); /* the alarm's fence */
        if (next_errand(s) >= alarm &&
            (next_tick != WEFT_FOREVER || !load_relaxed(&monitor->answered)))
            wf_futex_wait(&monitor->nudges, nudges, alarm);
    }
}

int wf_monitor_start(weft_scheduler *s)
{
    s->next_deadline = s->root.frames_end = WEFT_FOREVER;
    s->monitor.answered = true; /* the first tick is owed */
    return wf_thread_start(&s->monitor.thread, "weft-monitor", watch_over, s);
}

void wf_monitor_stop(weft_scheduler *s)
{
    if (!s->monitor.thread)
        return;
    store_relaxed(&s->monitor.dismissed, true);
    fetch_add(&s->monitor.nudges, 1);
    wf_futex_wake(&s->monitor.nudges);
    wf_thread_join(s->monitor.thread);
}
