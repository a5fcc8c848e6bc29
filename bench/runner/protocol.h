/* A runner's side of the protocol. The harness's side is in sample.h. */
#ifndef BENCH_PROTOCOL_H
#define BENCH_PROTOCOL_H

#include "runner/sample.h"

/* `request` borrows from `json` and from `cpus`. */
bool request_from_json(json_t *json, struct sample_request *request, int cpus[SAMPLE_MAX_CPUS],
                       struct failure *failure);

json_t *reply_to_json(const struct sample_reply *reply);
json_t *failure_to_json(const struct failure *failure);

#endif
