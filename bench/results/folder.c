#include "results/folder.h"

#include "support/fail.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NUMBER_FORMAT JSON_REAL_PRECISION(9)
#define TABLES "@(summary|curves|costs|verdicts|checks)?(-state-+([0-9])).csv"

static const char *default_folder(int number)
{
    static char name[32];
    snprintf(name, sizeof name, "weft-results-%d", number);
    return number > 1 ? name : "weft-results";
}

static int first_unused_default(void)
{
    int number = 1;
    while (access(default_folder(number), F_OK) == 0)
        number++;
    return number;
}

const char *folder_to_create(const char *asked)
{
    return asked ? asked : default_folder(first_unused_default());
}

const char *folder_to_resume(const char *asked)
{
    return asked ? asked : default_folder(first_unused_default() - 1);
}

static void make_folders(const char *folder)
{
    char *path = format_text("%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            fail(STATUS_USAGE, "cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
    }
    free(path);
}

/* Any plot counts, since only the drawing program knows which names it will use. */
static bool could_be_replaced(DIR *listing, const char *name)
{
    static const char *const ours =
        "@(machine.json|samples.jsonl|summary.json|report.html|plots|*.png|*.svg|*.pdf|" TABLES ")";
    struct stat about;
    return fnmatch(ours, name, FNM_EXTMATCH) == 0 &&
           !(fstatat(dirfd(listing), name, &about, 0) == 0 && S_ISREG(about.st_mode) &&
             about.st_size == 0);
}

void folder_prepare(const char *folder, bool overwrite)
{
    make_folders(folder);
    DIR *listing = opendir(folder);
    if (!listing || access(folder, W_OK | X_OK) != 0)
        fail(STATUS_USAGE, "cannot write results to %s: %s", folder, strerror(errno));
    for (const struct dirent *entry; !overwrite && (entry = readdir(listing));)
        if (could_be_replaced(listing, entry->d_name))
            fail(STATUS_USAGE,
                 "%s already holds results (%s); choose another --out, finish an interrupted run "
                 "with --resume, or replace them with --overwrite",
                 folder, entry->d_name);
    closedir(listing);
}

static void remove_matching(const char *folder, const char *pattern)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

void folder_clear_summary(const char *folder)
{
    remove_matching(folder,
                    "@(summary.json|report.html|@(efficiency|advice).@(png|svg|pdf)|" TABLES ")");
}

void folder_clear_rarer_states(const char *folder)
{
    remove_matching(folder, "@(summary|curves|costs)-state-+([0-9]).csv");
}

void folder_write(const char *folder, const char *name, const char *text)
{
    char *path = format_text("%s/%s", folder, name);
    char *draft = format_text("%s/.%s.%d", folder, name, (int)getpid());
    FILE *file = fopen(draft, "we");
    if (!file || fputs(text, file) < 0 || fflush(file) != 0 || fsync(fileno(file)) != 0 ||
        fclose(file) != 0 || rename(draft, path) != 0) {
        int cause = errno;
        unlink(draft);
        fail(STATUS_FAILED, "cannot write %s: %s", path, strerror(cause));
    }
    free(draft);
    free(path);
}

static char *json_lines(const json_t *value, size_t layout)
{
    char *text = json_dumps(value, layout | NUMBER_FORMAT);
    if (!text)
        fail(STATUS_FAILED, "out of memory");
    append_text(&text, "", "\n");
    return text;
}

void folder_write_json(const char *folder, const char *name, const json_t *value)
{
    char *text = json_lines(value, JSON_INDENT(1));
    folder_write(folder, name, text);
    free(text);
}

json_t *as_stored(const json_t *value)
{
    char *text = json_lines(value, JSON_COMPACT);
    json_t *stored = json_loads(text, 0, NULL);
    free(text);
    return stored;
}

sample_log sample_log_open(const char *folder)
{
    sample_log log = {.path = format_text("%s/samples.jsonl", folder)};
    log.file = open(log.path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    if (log.file < 0)
        fail(STATUS_USAGE, "cannot write %s: %s", log.path, strerror(errno));
    if (flock(log.file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fail(STATUS_USAGE, "another weft-bench is writing to %s", folder);
    return log;
}

/* The whole text or none of it. */
static void append(const sample_log *log, const char *text)
{
    off_t before = lseek(log->file, 0, SEEK_END);
    if (dprintf(log->file, "%s", text) >= 0)
        return;
    int cause = errno;
    bool whole_lines = ftruncate(log->file, before) == 0;
    fail(STATUS_FAILED,
         "cannot write %s: %s. The samples so far are kept%s; make room and go on with --resume",
         log->path, strerror(cause), whole_lines ? "" : ", up to a torn last line");
}

void sample_log_continue(const sample_log *log, const results *r)
{
    if (ftruncate(log->file, (off_t)r->intact_bytes) != 0)
        fail(STATUS_FAILED, "cannot write %s: %s", log->path, strerror(errno));
    if (r->line_is_open)
        append(log, "\n");
}

void sample_log_append(const sample_log *log, const sample *s)
{
    json_t *members = sample_to_json(s);
    char *line = json_lines(members, JSON_COMPACT);
    append(log, line);
    free(line);
    json_decref(members);
}

void sample_log_close(sample_log *log)
{
    if (fsync(log->file) != 0 || close(log->file) != 0)
        fail(STATUS_FAILED, "cannot write %s: %s", log->path, strerror(errno));
    free(log->path);
}
