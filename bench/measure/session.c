#include "measure/session.h"

#include "measure/conditions.h"
#include "measure/machine.h"
#include "results/folder.h"
#include "support/fields.h"

#include <string.h>

enum { MAX_RETAKES = 2 };

struct session {
    const options *options;
    const cores *cores;
    const char *folder;
    sample_log log;
    results results;
    bool failed;
};

const options *session_options(const session *s)
{
    return s->options;
}

const cores *session_cores(const session *s)
{
    return s->cores;
}

const char *session_folder(const session *s)
{
    return s->folder;
}

results *session_results(session *s)
{
    return &s->results;
}

json_t *session_ask(const session *s, runner_call call, sample *out, struct failure *failure)
{
    if (s->options->timeout_ns > 0)
        call.limit_s = s->options->timeout_ns * 1e-9;
    for (int retakes = 0;; retakes++) {
        conditions before = conditions_begin(s->cores->cpus, (int)out->graph.cores);
        json_t *answer = runner_ask(&call, failure);
        out->conditions = conditions_end(&before);
        disturbance cause = sample_disturbance(out);
        if (!answer || cause == UNDISTURBED || retakes == MAX_RETAKES)
            return answer;
        out->retakes[cause]++;
        json_decref(answer);
    }
}

void session_record(session *s, sample taken)
{
    sample_log_append(&s->log, &taken);
    results_add(&s->results, taken);
}

void session_fail(session *s, const char *what, const char *problem)
{
    complain("%s %s", what, problem);
    s->failed = true;
    sample failure = sample_blank(SAMPLE_FAILURE);
    failure.what = lasting_text(what);
    failure.problem = lasting_text(problem);
    session_record(s, failure);
}

static json_t *record_of_run(const session *s, const plan *p)
{
    const options *o = s->options;
    json_t *words = json_pack("[ss]", "weft-bench", o->command);
    for (size_t i = 0; i < o->public_words.count; i++)
        json_array_append_new(words, json_string(o->public_words.items[i]));
    json_t *settings = json_array();
    for (size_t i = 0; i < o->environment.count; i++)
        json_array_append_new(settings, json_string(o->environment.items[i]));

    json_t *record = machine_record(s->cores);
    json_object_set_new(record, "command_line", words);
    json_object_set_new(record, "environment", settings);
    json_object_set(record, "plan", p->record);
    json_t *stored = as_stored(record);
    json_decref(record);
    return stored;
}

static void begin_folder(session *s, json_t *record)
{
    s->folder = folder_to_create(s->options->out);
    folder_prepare(s->folder, s->options->overwrite);
    s->log = sample_log_open(s->folder);
    results_start(&s->results, record);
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
}

session *session_open(const options *o, const cores *c, const plan *p)
{
    session *s = allocate(1, sizeof *s);
    *s = (session){.options = o, .cores = c};
    runner_set_environment(o->environment.items, o->environment.count);
    json_t *record = record_of_run(s, p);
    if (o->resume)
        resume_folder(s, record);
    else
        begin_folder(s, record);
    json_decref(record);
    return s;
}

bool session_close(session *s)
{
    bool failed = s->failed;
    sample_log_close(&s->log);
    results_free(&s->results);
    free(s);
    return !failed;
}
