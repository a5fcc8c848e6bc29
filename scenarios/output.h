/* A workload's output file, which replaces an existing one only once it is complete. */
#ifndef SCENARIOS_OUTPUT_H
#define SCENARIOS_OUTPUT_H

#include <stdio.h>
#include <sys/types.h>

#include "scenario.h"

/* A process has one at a time. Zeroed, it is closed. */
struct output {
    FILE *stream;
    const char *name; /* as the user gave it */
    char *target;     /* with links resolved */
    char *draft;      /* beside the target; NULL for a device, a pipe or a descriptor */
    off_t start;      /* where the output begins; -1 if it cannot be written twice */
    char *buffer;
};

/* Opens params->output, which must not be params->input. */
bool output_open(struct output *output, const struct graph_params *params, struct failure *failure);

/* Describes a write that failed with errno value `error`, and returns false. */
bool output_failed(const struct output *output, int error, struct failure *failure);

/* Overwrites the first bytes, unless the output is a pipe or is appended to. */
bool output_amend(struct output *output, const void *bytes, size_t size, struct failure *failure);

/* Puts the file in its place. */
bool output_commit(struct output *output, struct failure *failure);

/* Discards what was not committed. */
void output_close(struct output *output);

#endif
