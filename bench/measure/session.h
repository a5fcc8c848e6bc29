/* A measuring run: its folder, its cores, its progress and the samples that it has so far. */
#ifndef BENCH_MEASURE_SESSION_H
#define BENCH_MEASURE_SESSION_H

#include "measure/runner.h"
#include "part.h"

/* The whole of a measuring command: plans `parts` (up to NULL), makes or resumes the folder,
 * measures, then analyses, prints and draws as `report` does. Returns the exit status. */
int session_run(const options *o, const part *const *parts);

/* The rest is for a part's `measure` hook. */

const options *session_options(const session *s);
const cores *session_cores(const session *s);
/* What the part's `plan` hook returned. */
const json_t *session_plan(const session *s);

/* The part's sample with this key, or NULL if it is still to be taken. A key names one sample of
 * the plan, such as "switch.weft/3". Skipping those that exist is all that --resume needs. */
const json_t *session_find(const session *s, const char *key);

/* Adds `kind` and `key`, appends the sample to samples.jsonl and takes it over. */
void session_record(session *s, const char *key, json_t *sample);

/* All samples so far, those of the run that is being resumed too. Its states are not kept up. */
results *session_results(session *s);

/* Runs the child between conditions_begin and conditions_end on its CPUs, and returns its
 * answer, an object, for the caller to complete and record. If it fails, calls session_fail. */
json_t *session_sample(session *s, runner_call call, const char *what);

/* Reports and stores that `what` failed. The run goes on, and ends with status 1. */
void session_fail(session *s, const char *what, const char *problem);

/* `done` is how far the part is, from 0 to 1, and `label` what it is doing. */
void session_progress(session *s, double done, const char *label);

#endif
