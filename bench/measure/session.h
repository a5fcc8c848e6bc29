/* A measuring run's folder, with the samples that it has so far. */
#ifndef BENCH_MEASURE_SESSION_H
#define BENCH_MEASURE_SESSION_H

#include "measure/plan.h"
#include "measure/runner.h"
#include "results/results.h"

/* Makes or resumes the folder. One that cannot be used ends the program with status 2. */
session *session_open(const options *o, const cores *c, const plan *p);
/* False if anything has failed. */
bool session_close(session *s);

const options *session_options(const session *s);
const cores *session_cores(const session *s);
const char *session_folder(const session *s);
/* All samples so far, those of the run that is being resumed too. Its states are not kept up. */
results *session_results(session *s);

/* Asks a runner, and notes in `out` the conditions on the run's first out->graph.cores CPUs. While
 * those set the sample aside it asks again, up to twice. Returns what runner_ask does. */
json_t *session_ask(const session *s, runner_call call, sample *out, struct failure *failure);

/* Appends the sample to samples.jsonl, and takes it over. */
void session_record(session *s, sample taken);

/* Reports and stores that `what` failed. The run goes on, and ends with status 1. */
void session_fail(session *s, const char *what, const char *problem);

#endif
