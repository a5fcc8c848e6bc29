#include "measure/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "measure/runner.h"
#include "runner/placement.h"
#include "runner/sample.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/programs.h"

#define PEER_PREFIX "weft-peer-"
#define DESCRIBE_LIMIT_S 20

/* A name must survive a list on the command line, a file name and a CSV cell. */
static bool is_plain_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.");
    return length > 0 && length <= 40 && name[length] == '\0' && !strchr("-_.", name[0]);
}

static double startup_ns(const json_t *description)
{
    return fmax(field_number(description, "startup_ms"), 0) * 1e6;
}

static void add_entry(struct catalog *catalog, json_t *description, const char *runner)
{
    const char *name = field_text(description, "name");
    const struct catalog_entry *rival = catalog_find(catalog, name);
    if (rival) {
        if (strcmp(rival->runner, runner) != 0)
            complain("%s is left out: %s has the name '%s' already", runner, rival->runner, name);
        return;
    }
    if (!is_plain_name(name) || !json_is_array(json_object_get(description, "scenarios"))) {
        complain("%s is left out: an executor needs a list of 'scenarios', and a 'name' of "
                 "lower-case letters, digits and hyphens",
                 runner);
        return;
    }
    catalog->entries =
        needed(reallocarray(catalog->entries, catalog->count + 1, sizeof *catalog->entries));
    catalog->entries[catalog->count++] = (struct catalog_entry){
        .name = name,
        .about = field_text(description, "about"),
        .version = field_text(description, "version"),
        .runner = runner,
        /* The defaults suit a runner that somebody adds in another language. */
        .peer = !json_is_false(json_object_get(description, "peer")),
        .fibers = json_is_true(json_object_get(description, "fibers")),
        .pins = json_is_true(json_object_get(description, "pins")),
        .own_serial = !json_is_false(json_object_get(description, "own_serial")),
        .description = description,
        .startup_ns = startup_ns(description),
    };
}

static void add_probe(struct catalog *catalog, const json_t *description, const json_t *answer)
{
    const json_t *executor = json_array_get(json_object_get(answer, "executors"), 0);
    struct catalog_probe probe = {field_text(description, "operation"),
                                  field_text(description, "implementation"),
                                  field_text(answer, "runner"), startup_ns(executor)};
    bool usable = is_plain_name(probe.implementation);
    for (size_t i = 0; i < catalog->probe_count; i++)
        usable &= strcmp(catalog->probes[i].operation, probe.operation) != 0 ||
                  strcmp(catalog->probes[i].implementation, probe.implementation) != 0;
    if (!usable)
        return;
    catalog->probes =
        needed(reallocarray(catalog->probes, catalog->probe_count + 1, sizeof *catalog->probes));
    catalog->probes[catalog->probe_count++] = probe;
}

static bool add_runner(struct catalog *catalog, const char *runner, struct failure *failure)
{
    char *request = format_text("{\"protocol\":%d,\"describe\":true}\n", SAMPLE_PROTOCOL);
    struct failure said = {0};
    json_t *answer = runner_ask(
        &(runner_call){.program = runner, .request = request, .limit_s = DESCRIBE_LIMIT_S}, &said);
    free(request);
    if (!answer)
        return fail_run(failure, "%s %s", runner, said.text);
    json_array_append_new(catalog->descriptions, answer);
    json_t *described = json_object_get(answer, "executors");
    if (field_number(answer, "protocol") != SAMPLE_PROTOCOL || !json_is_array(described))
        return fail_run(failure, "%s does not describe its executors in protocol 1", runner);

    json_object_set_new(answer, "runner", json_string_nocheck(runner));
    size_t i;
    json_t *item;
    json_array_foreach (described, i, item)
        add_entry(catalog, item, field_text(answer, "runner"));
    json_array_foreach (json_object_get(answer, "probes"), i, item)
        add_probe(catalog, item, answer);
    return true;
}

static int has_peer_prefix(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return strncmp(name, PEER_PREFIX, strlen(PEER_PREFIX)) == 0 && name[strlen(name) - 1] != '~';
}

static void add_peer(struct catalog *catalog, const char *folder, const char *name)
{
    char *given = format_text("%s/%s", folder, name);
    char *path = realpath(given, NULL);
    struct stat status;
    struct failure failure;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        /* With a dot in its name, it may well be a source file. */
        if (access(path, X_OK) != 0 && !strchr(name, '.'))
            complain("%s is left out: it is not executable", given);
        else if (access(path, X_OK) == 0 && !add_runner(catalog, path, &failure))
            complain("a peer is left out: %s", failure.text);
    }
    free(path);
    free(given);
}

static void add_folder(struct catalog *catalog, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, has_peer_prefix, alphasort);
    if (count < 0) {
        complain("cannot look for peers in %s: %s", folder, strerror(errno));
        return;
    }
    for (int i = 0; i < count; i++) {
        add_peer(catalog, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static void add_folders(struct catalog *catalog, const char *folders)
{
    char *copy = format_text("%s", folders ? folders : "");
    char *rest;
    for (char *folder = strtok_r(copy, ":", &rest); folder; folder = strtok_r(NULL, ":", &rest))
        add_folder(catalog, folder);
    free(copy);
}

bool catalog_load(struct catalog *catalog, const char *folders, struct failure *failure)
{
    *catalog = (struct catalog){.descriptions = json_array()};
    char *runner = program_path("runtimes/weft-sample");
    if (!runner)
        return fail_run(failure, "weft-sample is missing: build or install Weft again");
    bool ok = add_runner(catalog, runner, failure);
    if (ok) {
        *strrchr(runner, '/') = '\0';
        add_folder(catalog, runner);
        add_folders(catalog, folders ? folders : getenv("WEFT_PEER_PATH"));
    }
    free(runner);
    return ok;
}

void catalog_free(struct catalog *catalog)
{
    json_decref(catalog->descriptions);
    free(catalog->probes);
    free(catalog->entries);
    *catalog = (struct catalog){0};
}

const struct catalog *catalog_installed(void)
{
    static struct catalog all;
    struct failure failure = {0};
    if (!all.count && !catalog_load(&all, NULL, &failure))
        fail(STATUS_FAILED, "%s", failure.text);
    return &all;
}

const struct catalog_entry *catalog_find(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->count; i++)
        if (strcmp(catalog->entries[i].name, name) == 0)
            return &catalog->entries[i];
    return NULL;
}

const char *catalog_refusal(const struct catalog_entry *entry, const char *scenario)
{
    const struct scenario *known = scenario_find(scenario);
    if (known && known->is_data && json_is_true(json_object_get(entry->description, "graphs")))
        return NULL;
    json_t *runs = json_object_get(entry->description, "scenarios");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const char *name = json_string_value(json_array_get(runs, i));
        if (name && strcmp(name, scenario) == 0)
            return NULL;
    }
    const char *reason = field_text(json_object_get(entry->description, "refusals"), scenario);
    return *reason ? reason : "nobody has written this graph for it";
}
