#include "case.h"

static void call_body(void *c)
{
    ((const test_case *)c)->body();
}

static void call_body_solo(void *c)
{
    held_workers others;
    hold_other_workers(&others);
    call_body(c);
    release_workers(&others);
}

bool case_run(const test_case *c)
{
    arm_watchdog();
    workers = c->workers;
    if (c->ways & RUN_BARE)
        c->body();
    if (c->ways & RUN_AS_ROOT)
        run_root(DEFAULTS, call_body, (void *)c);
    if (c->ways & RUN_AS_JOB)
        run_job(DEFAULTS, call_body, (void *)c);
    if (c->ways & RUN_SOLO)
        run_root(DEFAULTS, call_body_solo, (void *)c);
    if (c->ways & RUN_ON_THREAD) {
        start_scheduler(DEFAULTS);
        c->body();
        finish_scheduler();
    }
    return check_was_made;
}

void diary_add(diary *d, char letter)
{
    int at = d->length++;
    if (at >= (int)sizeof d->text - 1)
        check_failed(__FILE__, __LINE__, "the diary is full: %s", d->text);
    d->text[at] = letter;
}

void write_entry(void *arg)
{
    entry *e = arg;
    diary_add(e->diary, e->letter);
}

void line_up(entry *entries, const char *letters, entry model, weft_fn *fn, weft_counter *done)
{
    for (size_t i = 0; letters[i]; i++) {
        entries[i] = model;
        entries[i].letter = letters[i];
        spawn_until_it_waits((weft_job){.fn = fn, .arg = &entries[i]}, done);
    }
}

static void note_worker_count(void *count)
{
    *(int *)count = weft_worker_count();
}

int default_worker_count(void)
{
    int count = 0;
    CHECK_OK(weft_create(&scheduler, NULL));
    CHECK_OK(weft_run(scheduler, note_worker_count, &count));
    finish_scheduler();
    return count;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        check_failed(__FILE__, __LINE__, "no memory for %zu items of %zu bytes", count, size);
    return memory;
}
