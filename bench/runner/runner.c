/* The main function of a runner: one request in, one line out. */
#include <stdio.h>

#include "runner/executor.h"
#include "runner/protocol.h"

static json_t *describe_one(const struct executor *executor)
{
    json_t *runs = json_array();
    json_t *refusals = json_object();
    for (const struct scenario *const *row = scenarios; *row; row++) {
        const char *refusal = executor_refusal(executor, *row);
        if (refusal)
            json_object_set_new(refusals, (*row)->name, json_string(refusal));
        else
            json_array_append_new(runs, json_string((*row)->name));
    }
    return json_pack("{ss ss ss* sb sb sb sb so so}", "name", executor->name, "about",
                     executor->about, "version", executor->version, "peer", executor->peer,   //
                     "fibers", executor->fibers, "pins", executor->pins, "own_serial", false, //
                     "scenarios", runs, "refusals", refusals);
}

static json_t *describe(const struct executor *const *list)
{
    json_t *described = json_array();
    for (size_t i = 0; list[i]; i++)
        json_array_append_new(described, describe_one(list[i]));
    return json_pack("{si so so}", "protocol", SAMPLE_PROTOCOL, "executors", described, "probes",
                     probes_describe(list));
}

/* NULL on failure. */
static json_t *answer(const struct executor *const *list, json_t *json, struct failure *failure)
{
    json_t *protocol = json_object_get(json, "protocol");
    if (protocol && json_integer_value(protocol) != SAMPLE_PROTOCOL) {
        fail_input(failure, "this runner speaks protocol %d only", SAMPLE_PROTOCOL);
        return NULL;
    }
    if (json_is_true(json_object_get(json, "describe")))
        return describe(list);
    if (json_object_get(json, "operation"))
        return probe_answer(list, json, failure);

    static int cpus[SAMPLE_MAX_CPUS];
    struct sample_request request;
    struct sample_reply reply;
    if (!request_from_json(json, &request, cpus, failure) ||
        !sample_take_from(list, &request, &reply, failure))
        return NULL;
    json_t *result = reply_to_json(&reply);
    sample_reply_free(&reply);
    return result;
}

int runner_main(const struct executor *const *list)
{
    struct failure failure = {0};
    json_error_t error;
    json_t *request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, &error);
    json_t *reply = request ? answer(list, request, &failure) : NULL;
    if (!request)
        fail_input(&failure, "standard input must hold a JSON request: %s", error.text);

    int status = 0;
    if (!reply) {
        status = failure.bad_input ? 2 : 1;
        reply = failure_to_json(&failure);
    }
    if (json_dumpf(reply, stdout, JSON_COMPACT) != 0 || puts("") < 0 || fflush(stdout) != 0)
        status = 1;
    json_decref(reply);
    json_decref(request);
    return status;
}
