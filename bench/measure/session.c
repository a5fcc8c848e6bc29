#include "measure/session.h"

#include "analysis/report.h"
#include "analysis/warnings.h"
#include "measure/machine.h"
#include "measure/progress.h"
#include "results/folder.h"
#include "support/conditions.h"
#include "support/fail.h"
#include "support/fields.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct session {
    const options *options;
    cores cores;
    const char *folder;
    sample_log log;
    results results;
    json_t *by_key; /* "kind/key": sample */
    bool failed;

    const part *part; /* the one that is measuring */
    progress progress;
    double total_s, finished_s; /* as planned: all parts, and those before this one */
};

const options *session_options(const session *s)
{
    return s->options;
}

const cores *session_cores(const session *s)
{
    return &s->cores;
}

const json_t *session_plan(const session *s)
{
    return json_object_get(json_object_get(s->results.machine, "plan"), s->part->name);
}

results *session_results(session *s)
{
    return &s->results;
}

static void index_sample(session *s, json_t *sample)
{
    char *name = format_text("%s/%s", field_text(sample, "kind"), field_text(sample, "key"));
    json_object_set(s->by_key, name, sample);
    free(name);
}

const json_t *session_find(const session *s, const char *key)
{
    char *name = format_text("%s/%s", s->part->name, key);
    const json_t *sample = json_object_get(s->by_key, name);
    free(name);
    return sample;
}

static void store(session *s, const char *kind, const char *key, json_t *members)
{
    json_t *sample = json_pack("{ss ss*}", "kind", kind, "key", key);
    json_object_update_missing_new(sample, members);
    sample_log_append(&s->log, sample);
    index_sample(s, sample);
    results_add(&s->results, sample);
}

void session_record(session *s, const char *key, json_t *sample)
{
    store(s, s->part->name, key, sample);
}

void session_fail(session *s, const char *what, const char *problem)
{
    complain("%s %s", what, problem);
    s->failed = true;
    /* What a child printed need not be UTF-8. */
    json_t *cause = json_string(problem);
    store(s, RESULTS_FAILURE, NULL,
          json_pack("{ss so}", "what", what, "problem", cause ? cause : json_string("failed")));
}

json_t *session_sample(session *s, runner_call call, const char *what)
{
    if (s->options->timeout_ns > 0)
        call.limit_s = s->options->timeout_ns * 1e-9;
    struct failure failure = {0};
    conditions before = conditions_begin(call.cpus, call.cpu_count);
    json_t *answer = runner_ask(&call, &failure);
    if (answer)
        conditions_end(&before, answer);
    else
        session_fail(s, what, failure.text);
    return answer;
}

static double planned_seconds(const json_t *part_plan)
{
    return fmax(field_number(part_plan, "seconds"), 0.01);
}

void session_progress(session *s, double done, const char *label)
{
    double done_s = s->finished_s + done * planned_seconds(session_plan(s));
    progress_show(&s->progress, done_s / s->total_s, label);
}

static json_t *record_of_run(session *s, const part *const *parts)
{
    const options *o = s->options;
    json_t *plan = json_object();
    for (; *parts; parts++) {
        json_t *own = (*parts)->plan ? (*parts)->plan(o, &s->cores) : NULL;
        s->total_s += planned_seconds(own);
        if (own)
            json_object_set_new(plan, (*parts)->name, own);
    }
    json_t *words = json_pack("[ss]", "weft-bench", o->command);
    for (size_t i = 0; i < o->public_words.count; i++)
        json_array_append_new(words, json_string(o->public_words.items[i]));

    json_t *record = machine_record(&s->cores);
    json_object_set_new(record, "command_line", words);
    json_object_set_new(record, "environment", json_array());
    for (size_t i = 0; i < o->environment.count; i++)
        json_array_append_new(field_array(record, "environment"),
                              json_string(o->environment.items[i]));
    json_object_set_new(record, "plan", plan);
    json_t *stored = as_stored(record);
    json_decref(record);
    return stored;
}

static void begin_folder(session *s, json_t *record)
{
    s->folder = folder_to_create(s->options->out);
    folder_prepare(s->folder, s->options->overwrite);
    s->log = sample_log_open(s->folder);
    s->results = (results){.machine = json_incref(record), .samples = json_object()};
    /* In this order, a kill at any point leaves no old sample under the new record. */
    folder_clear_summary(s->folder);
    sample_log_continue(&s->log, &s->results);
    folder_write_json(s->folder, "machine.json", record);
}

static void require_same(const session *s, const json_t *record, const char *member,
                         const char *what)
{
    json_t *pair = json_pack("[OO]", s->results.machine, record);
    json_t *found = machine_differences(pair, (const char *[]){member, NULL});
    char *list = NULL;
    for (size_t i = 0; i < json_array_size(found) && i < 4; i++) {
        const json_t *difference = json_array_get(found, i);
        const json_t *values = json_object_get(difference, "values");
        char *line = format_text("%s was %.150s, and is now %.150s", field_text(difference, "what"),
                                 json_string_value(json_array_get(values, 0)),
                                 json_string_value(json_array_get(values, 1)));
        append_text(&list, "\n  ", line);
        free(line);
    }
    if (list)
        fail(STATUS_USAGE, "cannot resume %s, which was started with another %s:\n  %s", s->folder,
             what, list);
    json_decref(found);
    json_decref(pair);
}

static void resume_folder(session *s, const json_t *record)
{
    s->folder = folder_to_resume(s->options->out);
    /* Once to refuse what is no result folder untouched, and again under the lock. */
    results_load(&s->results, s->folder);
    results_free(&s->results);
    s->log = sample_log_open(s->folder);
    results_load(&s->results, s->folder);

    require_same(s, record, "cpu", "machine");
    require_same(s, record, "topology", "machine");
    require_same(s, record, "system", "machine");
    require_same(s, record, "build", "build");
    require_same(s, record, "cpus", "choice of CPUs");
    require_same(s, record, "environment", "--env");
    require_same(s, record, "plan", "plan (--resume and --out alone take the stored one)");
    sample_log_continue(&s->log, &s->results);

    const char *kind;
    json_t *samples;
    json_object_foreach (s->results.samples, kind, samples)
        for (size_t i = 0; i < json_array_size(samples); i++)
            index_sample(s, json_array_get(samples, i));
}

static void say_how_to_resume(int number)
{
    static const char message[] = "\nweft-bench: interrupted. The samples so far are kept; the "
                                  "same command with --resume finishes the run.\n";
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    signal(number, SIG_DFL);
    raise(number);
}

static void measure_parts(session *s, const part *const *parts)
{
    sighandler_t before = signal(SIGINT, say_how_to_resume);
    if (before == SIG_IGN)
        signal(SIGINT, SIG_IGN);
    s->progress = progress_start(s->total_s);
    for (; *parts; parts++) {
        s->part = *parts;
        if (s->part->measure)
            s->part->measure(s);
        s->finished_s += planned_seconds(session_plan(s));
    }
    clear_status_line();
    signal(SIGINT, before);
}

static void say_what_is_used(const options *o, const json_t *record)
{
    if (*field_text(record, "cpus_left_out"))
        complain("CPUs %s are left out, as another kind of core; --cpus chooses others",
                 field_text(record, "cpus_left_out"));
    char *withheld = runner_withheld_variables();
    if (withheld)
        complain("runners do not inherit %s; --env NAME=VALUE sets a variable for them", withheld);
    free(withheld);
    for (size_t i = 0; i < o->environment.count; i++)
        complain("runners get %s", o->environment.items[i]);
}

int session_run(const options *o, const part *const *parts)
{
    session s = {.options = o, .by_key = json_object()};
    runner_set_environment(o->environment.items, o->environment.count);
    cores_select(&s.cores, o->cpus.items, o->cpus.count);
    json_t *record = record_of_run(&s, parts);
    if (o->resume)
        resume_folder(&s, record);
    else
        begin_folder(&s, record);

    /* Now, while it is not too late to mend them. */
    json_t *warnings = machine_warnings(record);
    print_warnings(warnings, stderr);
    json_decref(warnings);
    say_what_is_used(o, record);
    json_decref(record);

    fprintf(stderr, "%s %s\n", o->resume ? "Resuming" : "Measuring into", s.folder);
    measure_parts(&s, parts);
    sample_log_close(&s.log);
    results_free(&s.results);
    json_decref(s.by_key);

    int status = report_folder(s.folder, !o->no_plots);
    return s.failed ? STATUS_FAILED : status;
}
