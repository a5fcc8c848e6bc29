/* Writing a result folder. A failed write ends the program with status 1 and loses nothing that
 * was written before; a folder that cannot be used, with status 2. */
#ifndef BENCH_RESULTS_FOLDER_H
#define BENCH_RESULTS_FOLDER_H

#include "results/results.h"

/* `asked`, or else the first of weft-results, weft-results-2... that does not exist yet. */
const char *folder_to_create(const char *asked);
/* `asked`, or else the last of those that does. */
const char *folder_to_resume(const char *asked);

/* Makes the folder and its parents. Refuses one that holds results, unless `overwrite`. */
void folder_prepare(const char *folder, bool overwrite);

/* Removes what an earlier analysis left there. */
void folder_clear_summary(const char *folder);
/* Only the tables of the rarer latency states, whose number may have changed since. */
void folder_clear_rarer_states(const char *folder);

/* Both replace the file in one step. */
void folder_write(const char *folder, const char *name, const char *text);
void folder_write_json(const char *folder, const char *name, const json_t *value);

/* samples.jsonl, locked against a second writer. */
typedef struct sample_log {
    char *path;
    int file;
} sample_log;

sample_log sample_log_open(const char *folder);
/* Drops what lies after the intact samples of `r`, which were read from it or are none. */
void sample_log_continue(const sample_log *log, const results *r);
void sample_log_append(const sample_log *log, const sample *s);
void sample_log_close(sample_log *log);

/* The value as it will be read back from a file, where numbers have fewer digits. */
json_t *as_stored(const json_t *value);

#endif
