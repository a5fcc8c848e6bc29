#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel.h"

enum { BUFFER_SIZE = 64 << 10, MAX_DESCRIPTORS = 1024 };

/* Not the output's own copy, which another thread may free while the handler runs. */
static char draft_to_remove[PATH_MAX];

static void remove_draft(int number)
{
    unlink(draft_to_remove);
    raise(number);
}

static void remove_on_signals(const char *draft)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    (void)snprintf(draft_to_remove, sizeof draft_to_remove, "%s", draft);
    struct sigaction action = {.sa_handler = remove_draft, .sa_flags = SA_RESETHAND}, old;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    /* Past a limit on file size, a write then fails like any other. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* `existing` is the file to replace, or NULL. Returns NULL with errno set. */
static FILE *open_draft(struct output *output, const struct stat *existing)
{
    if (existing && access(output->name, W_OK) != 0)
        return NULL;
    output->target = existing ? realpath(output->name, NULL) : strdup(output->name);
    if (!output->target)
        return NULL;

    const char *slash = strrchr(output->target, '/');
    int folder = slash ? (int)(slash + 1 - output->target) : 0;
    char *draft;
    if (asprintf(&draft, "%.*s.weft-%d-%" PRId64, folder, output->target, getpid(), clock_ns()) < 0)
        return NULL;
    remove_on_signals(draft);
    FILE *stream = fopen(draft, "wxe");
    if (!stream) {
        free(draft);
        return NULL;
    }
    output->draft = draft;
    if (existing)
        (void)fchmod(fileno(stream),
                     existing->st_mode & ACCESSPERMS); /* not on every file system */
    return stream;
}

/* The descriptor that a link such as /dev/stdout or /dev/fd/3 stands for, or -1. The file behind it
 * is the caller's, who may have written to it already or opened it for appending. */
static int descriptor_behind(const char *name, const struct stat *file)
{
    struct stat other;
    if (lstat(name, &other) != 0 || !S_ISLNK(other.st_mode))
        return -1;
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
        if (fstat(fd, &other) == 0 && same_file(&other, file) &&
            (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return fd;
    return -1;
}

bool output_open(struct output *output, const struct graph_params *params, struct failure *failure)
{
    *output = (struct output){.name = params->output};
    struct stat existing, input;
    bool exists = stat(output->name, &existing) == 0;
    bool creatable = !exists && errno == ENOENT && *output->name;
    if (exists && params->input && stat(params->input, &input) == 0 && same_file(&input, &existing))
        return fail_input(failure, "%s is the input: name another output file", output->name);

    int inherited = exists ? descriptor_behind(output->name, &existing) : -1;
    if (inherited >= 0)
        output->stream = fdopen(fcntl(inherited, F_DUPFD_CLOEXEC, 0), "w");
    else if (exists && !S_ISREG(existing.st_mode))
        output->stream = fopen(output->name, "we");
    else if (exists || creatable)
        output->stream = open_draft(output, exists ? &existing : NULL);
    if (!output->stream)
        return fail_input(failure, "cannot write %s: %s", output->name, strerror(errno));

    int fd = fileno(output->stream);
    output->start = fcntl(fd, F_GETFL) & O_APPEND ? -1 : lseek(fd, 0, SEEK_CUR);
    output->buffer = malloc(BUFFER_SIZE);
    (void)setvbuf(output->stream, output->buffer, _IOFBF, BUFFER_SIZE);
    return true;
}

bool output_failed(const struct output *output, int error, struct failure *failure)
{
    return fail_run(failure, "cannot write %s: %s", output->name, strerror(error));
}

bool output_amend(struct output *output, const void *bytes, size_t size, struct failure *failure)
{
    if (fflush(output->stream) != 0 ||
        (output->start >= 0 && pwrite(fileno(output->stream), bytes, size, output->start) < 0))
        return output_failed(output, errno, failure);
    return true;
}

bool output_commit(struct output *output, struct failure *failure)
{
    FILE *stream = output->stream;
    output->stream = NULL;
    if (fclose(stream) != 0 || (output->draft && rename(output->draft, output->target) != 0))
        return output_failed(output, errno, failure);
    free(output->draft);
    output->draft = NULL;
    return true;
}

void output_close(struct output *output)
{
    if (output->stream)
        (void)fclose(output->stream);
    if (output->draft)
        unlink(output->draft);
    free(output->draft);
    free(output->target);
    free(output->buffer);
    *output = (struct output){0};
}
