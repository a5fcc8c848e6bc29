/* The executors and probes that this installation can run, and the program behind each.
 *
 * A runner is a program that reads one request and writes one reply (sample.h).
 * weft-sample runs the built-in executors. Every file named weft-peer-* beside
 * the harness or in a folder of WEFT_PEER_PATH is a runner too. */
#ifndef BENCH_CATALOG_H
#define BENCH_CATALOG_H

#include <jansson.h>

#include "scenario.h"

/* A runner that takes this long to start gets few samples by default. */
#define SLOW_START_NS 100e6
enum { SLOW_STARTER_ROUNDS = 3 };

struct catalog_entry {
    const char *name;
    const char *about;
    const char *version; /* of its runtime */
    const char *runner;  /* the path to execute, with no arguments */
    bool peer;           /* somebody else's runtime */
    bool fibers;         /* its tasks have stacks of their own, switched in user mode */
    bool pins;           /* a worker to each core; otherwise the kernel places its threads */
    bool own_serial;     /* its kernel is a port: take W from its runner's "serial" */
    double startup_ns;   /* what a sample takes beside its graphs, if that is notable */
    const json_t *description;
};

struct catalog_probe {
    const char *operation, *implementation, *runner;
    double startup_ns; /* that of its runner's first executor */
};

struct catalog {
    struct catalog_entry *entries; /* "serial" first, the other built-in ones, then peers */
    size_t count;
    struct catalog_probe *probes;
    size_t probe_count;
    json_t *descriptions; /* own the strings */
};

/* Asks each runner to describe itself. `folders` has colons between them; NULL
 * means WEFT_PEER_PATH. A peer that does not answer, or takes a name that is in use,
 * is left out with a warning on standard error. */
bool catalog_load(struct catalog *catalog, const char *folders, struct failure *failure);
void catalog_free(struct catalog *catalog);

/* The catalog of this installation, loaded when first asked for. */
const struct catalog *catalog_installed(void);

/* NULL if there is none of that name. */
const struct catalog_entry *catalog_find(const struct catalog *catalog, const char *name);

/* Why the executor cannot run the scenario, or NULL if it can. */
const char *catalog_refusal(const struct catalog_entry *entry, const char *scenario);

#endif
