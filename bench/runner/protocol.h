/* A runner's side of the protocol. The harness's side is in sample.h. */
#ifndef BENCH_PROTOCOL_H
#define BENCH_PROTOCOL_H

#include "runner/executor.h"

/* `request` borrows from `json` and from `cpus`. */
bool request_from_json(json_t *json, struct sample_request *request, int cpus[SAMPLE_MAX_CPUS],
                       struct failure *failure);

/* Sets request->cpus and the number of cores, unless the list is absent or empty. */
bool cpus_from_json(json_t *array, struct sample_request *request, int cpus[SAMPLE_MAX_CPUS],
                    struct failure *failure);

json_t *reply_to_json(const struct sample_reply *reply);
json_t *failure_to_json(const struct failure *failure);

/* The probes of a NULL-ended list of executors, and one sample of one. That is NULL on failure. */
json_t *probes_describe(const struct executor *const *list);
json_t *probe_answer(const struct executor *const *list, json_t *request, struct failure *failure);

#endif
