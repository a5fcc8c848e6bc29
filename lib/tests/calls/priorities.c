/* The order in which ready jobs run, and weft_yield. A letter names a job's priority. */
#include "case.h"

static weft_job job_for(entry *e, weft_fn *fn)
{
    weft_priority priority = e->letter == 'H'   ? WEFT_PRIORITY_HIGH
                             : e->letter == 'L' ? WEFT_PRIORITY_LOW
                                                : WEFT_PRIORITY_NORMAL;
    return (weft_job){.fn = fn, .arg = e, .priority = priority};
}

typedef struct mixed_jobs {
    diary order;
    entry entries[9];
    weft_job jobs[9];
    weft_event go;
    weft_counter done;
} mixed_jobs;

static void mix(mixed_jobs *m, weft_fn *fn)
{
    *m = (mixed_jobs){0};
    for (int i = 0; i < 9; i++) {
        m->entries[i] = (entry){&m->order, "LHNNLHHLN"[i], &m -> go};
        m->jobs[i] = job_for(&m->entries[i], fn);
    }
}

static void check_strict_order(mixed_jobs *m)
{
    weft_wait(&m->done, 0);
    CHECK_DIARY(&m->order, "HHHNNNLLL");
}

SOLO_CASE(priority, orders_kicked_jobs)
{
    mixed_jobs m;
    mix(&m, write_entry);
    for (int i = 0; i < 9; i++)
        weft_kick(&m.jobs[i], &m.done);
    check_strict_order(&m);
}

SOLO_CASE(priority, orders_a_batch)
{
    mixed_jobs m;
    mix(&m, write_entry);
    weft_kick_batch(m.jobs, 9, &m.done);
    check_strict_order(&m);
}

SOLO_CASE(priority, orders_main_thread_jobs_among_the_others)
{
    mixed_jobs m;
    mix(&m, write_entry);
    for (int i = 0; i < 9; i++) {
        m.jobs[i].flags = i % 2 ? WEFT_JOB_MAIN_THREAD : 0;
        weft_kick(&m.jobs[i], &m.done);
    }
    check_strict_order(&m);
}

static void submit_all(void *arg)
{
    mixed_jobs *m = arg;
    for (int i = 0; i < 9; i++)
        spawn_job(m->jobs[i], &m->done);
}

SOLO_CASE(priority, orders_submitted_jobs)
{
    mixed_jobs m;
    mix(&m, write_entry);
    /* A plain join, which keeps this worker from starting any before all are there. */
    CHECK_OK(pthread_join(start_thread(submit_all, &m), NULL));
    check_strict_order(&m);
}

static void await_then_write(void *arg)
{
    weft_event_wait(((entry *)arg)->object);
    write_entry(arg);
}

SOLO_CASE(priority, orders_resumed_jobs)
{
    mixed_jobs m;
    mix(&m, await_then_write);
    for (int i = 0; i < 9; i++)
        spawn_until_it_waits(m.jobs[i], &m.done);
    weft_event_set(&m.go);
    check_strict_order(&m);
}

SOLO_CASE(priority, orders_resumed_and_new_jobs_together)
{
    mixed_jobs m;
    mix(&m, await_then_write);
    for (int i = 0; i < 5; i++)
        spawn_until_it_waits(m.jobs[i], &m.done);
    weft_event_set(&m.go);
    weft_kick_batch(m.jobs + 5, 4, &m.done);
    check_strict_order(&m);
}

SOLO_CASE(priority, a_wait_does_not_run_its_job_before_a_more_urgent_one)
{
    diary order = {0};
    entry high = {&order, 'H', NULL};
    entry normal = {&order, 'N', NULL};
    weft_counter other = {0};
    weft_counter done = {0};
    spawn_job(job_for(&high, write_entry), &other);
    spawn_job(job_for(&normal, write_entry), &done);
    weft_wait(&done, 0);
    CHECK_DIARY(&order, "HN");
    weft_wait(&other, 0);
}

static void kick_normal_and_yield(void *arg)
{
    entry *self = arg;
    entry normal = {self->diary, 'N', NULL};
    weft_counter done = {0};
    spawn_job(job_for(&normal, write_entry), &done);
    weft_yield();
    write_entry(self);
    weft_wait(&done, 0);
}

SOLO_CASE(priority, a_job_that_a_wait_runs_keeps_its_own)
{
    diary order = {0};
    for (const char *letter = "HL"; *letter; letter++) {
        entry child = {&order, *letter, NULL};
        weft_counter done = {0};
        spawn_job(job_for(&child, kick_normal_and_yield), &done);
        weft_wait(&done, 0);
    }
    CHECK_DIARY(&order, "HNNL");
}

static void write_range(size_t begin, size_t end, void *e)
{
    for (size_t i = begin; i < end; i++)
        write_entry(e);
}

SOLO_CASE(priority, applies_to_parallel_for)
{
    diary order = {0};
    entry normal = {&order, 'N', NULL};
    weft_counter done = {0};
    spawn_many(2, write_entry, &normal, &done);
    weft_for(3, 1, WEFT_PRIORITY_HIGH, write_range, &(entry){&order, 'H', NULL});
    weft_for(3, 1, WEFT_PRIORITY_LOW, write_range, &(entry){&order, 'L', NULL});
    weft_wait(&done, 0);
    CHECK_DIARY(&order, "HHHNNLLL");
}

static void write_range_and_kick_high(size_t begin, size_t end, void *arg)
{
    entry *normal = arg;
    write_range(begin, end, normal);
    spawn_job(job_for(normal->object, write_entry), NULL);
}

SOLO_CASE(priority, an_urgent_job_gets_between_the_ranges_of_a_loop)
{
    diary order = {0};
    entry high = {&order, 'H', NULL};
    weft_for(4, 1, WEFT_PRIORITY_NORMAL, write_range_and_kick_high, &(entry){&order, 'N', &high});
    sleep_until_count(&order.length, 8);
    CHECK_DIARY(&order, "NHNHNHNH");
}

typedef struct elsewhere {
    diary order;
    atomic_int stage;
    weft_counter done;
} elsewhere;

static void kick_high_and_compute(void *arg)
{
    elsewhere *e = arg;
    entry high = {&e->order, 'H', NULL};
    e->stage = 1;
    compute_until(&e->stage, 2);
    spawn_job(job_for(&high, write_entry), &e->done);
    e->stage = 3;
    compute_until(&e->stage, 4);
}

static void find_urgent_work_elsewhere(void *unused)
{
    (void)unused;
    elsewhere e = {0};
    entry normal = {&e.order, 'N', NULL};
    weft_counter kicker = {0};
    spawn(kick_high_and_compute, &e, &kicker);
    compute_until(&e.stage, 1);
    spawn_many(3, write_entry, &normal, &e.done);
    e.stage = 2;
    compute_until(&e.stage, 3);
    weft_wait(&e.done, 0);
    e.stage = 4;
    weft_wait(&kicker, 0);
    CHECK_DIARY(&e.order, "HNNN");
}

ONE_CASE(priority, urgent_work_elsewhere_comes_before_a_workers_own)
{
    run_root((weft_config){.workers = 2}, find_urgent_work_elsewhere, NULL);
}

SOLO_CASE(yield, lets_equal_and_higher_jobs_run_but_not_lower)
{
    diary order = {0};
    entry entries[] = {{&order, 'L', NULL}, {&order, 'N', NULL}, {&order, 'H', NULL}};
    weft_counter done = {0};
    for (int i = 0; i < 3; i++)
        spawn_job(job_for(&entries[i], write_entry), &done);
    weft_yield();
    diary_add(&order, '-');
    weft_wait(&done, 0);
    CHECK_DIARY(&order, "HN-L");
}
