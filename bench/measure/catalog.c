#include "measure/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runner/placement.h"
#include "runner/sample.h"
#include "support/child.h"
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
    json_object_set_new(description, "runner", json_string_nocheck(runner));
    catalog->entries =
        needed(reallocarray(catalog->entries, catalog->count + 1, sizeof *catalog->entries));
    catalog->entries[catalog->count++] = (struct catalog_entry){
        .name = name,
        .about = field_text(description, "about"),
        .version = field_text(description, "version"),
        .runner = field_text(description, "runner"),
        /* The defaults suit a runner that somebody adds in another language. */
        .peer = !json_is_false(json_object_get(description, "peer")),
        .fibers = json_is_true(json_object_get(description, "fibers")),
        .own_serial = !json_is_false(json_object_get(description, "own_serial")),
        .description = json_incref(description),
    };
}

static bool add_runner(struct catalog *catalog, const char *runner, struct failure *failure)
{
    char *request = format_text("{\"protocol\":%d,\"describe\":true}\n", SAMPLE_PROTOCOL);
    child asked = {
        .argv = (const char *[]){runner, NULL}, .input = request, .limit_s = DESCRIBE_LIMIT_S};
    char *problem = NULL;
    json_t *answer = child_run(&asked, &problem);
    json_t *described = json_object_get(answer, "executors");
    bool ok = field_number(answer, "protocol") == SAMPLE_PROTOCOL && json_is_array(described);
    if (!ok)
        fail_run(failure, "%s %s", runner,
                 answer ? "does not describe its executors in protocol 1" : problem);
    for (size_t i = 0; ok && i < json_array_size(described); i++)
        add_entry(catalog, json_array_get(described, i), runner);
    json_decref(answer);
    free(problem);
    free(request);
    return ok;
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
    *catalog = (struct catalog){0};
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
    for (size_t i = 0; i < catalog->count; i++)
        json_decref(catalog->entries[i].description);
    free(catalog->entries);
    *catalog = (struct catalog){0};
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
    json_t *runs = json_object_get(entry->description, "scenarios");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const char *name = json_string_value(json_array_get(runs, i));
        if (name && strcmp(name, scenario) == 0)
            return NULL;
    }
    const char *reason = field_text(json_object_get(entry->description, "refusals"), scenario);
    return *reason ? reason : "nobody has written this graph for it";
}
