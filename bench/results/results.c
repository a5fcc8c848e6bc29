#include "results/results.h"

#include "support/fail.h"
#include "support/fields.h"
#include "support/system.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_MIB 256

/* A file's bytes, read line by line. */
typedef struct text_file {
    char *path;
    char *bytes;
    size_t size, at;
    size_t line; /* the number of the one that was returned last */
} text_file;

static char *open_text(text_file *file, const char *folder, const char *name)
{
    *file = (text_file){.path = format_text("%s/%s", folder, name)};
    FILE *stream = system_open_regular(file->path);
    struct stat about;
    if (!stream || fstat(fileno(stream), &about) != 0)
        return format_text("cannot read %s: %s; is %s a result folder?", file->path,
                           errno == ESPIPE ? "not a regular file" : strerror(errno), folder);
    char *problem = NULL;
    if (about.st_size > (off_t)MAX_FILE_MIB << 20) {
        problem = format_text("%s is larger than the limit of %d MiB", file->path, MAX_FILE_MIB);
    } else {
        file->bytes = allocate((size_t)about.st_size + 1, 1);
        file->size = fread(file->bytes, 1, (size_t)about.st_size, stream);
        file->at = strncmp(file->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        if (ferror(stream))
            problem = format_text("cannot read %s: %s", file->path, strerror(errno));
    }
    fclose(stream);
    return problem;
}

static void close_text(text_file *file)
{
    free(file->path);
    free(file->bytes);
}

/* Steps over one line and its end (LF, CRLF or CR), and returns its length without that. */
static size_t pass_line(text_file *file)
{
    size_t start = file->at;
    while (file->at < file->size && file->bytes[file->at] != '\n' && file->bytes[file->at] != '\r')
        file->at++;
    size_t length = file->at - start;
    file->at += file->bytes[file->at] == '\r';
    file->at += file->bytes[file->at] == '\n';
    file->line++;
    return length;
}

/* Takes over `problem`, and says that it lies in the line that was passed last. */
static char *located(const text_file *file, char *problem)
{
    char *message = format_text("%s:%zu: %s", file->path, file->line, problem);
    free(problem);
    return message;
}

static char *located_at(text_file *file, size_t position, char *problem)
{
    do
        pass_line(file);
    while (file->at <= position && file->at < file->size);
    return located(file, problem);
}

static char *syntax_problem(const json_error_t *error)
{
    return format_text("damaged: %s%s", error->text,
                       json_error_code(error) == json_error_invalid_utf8
                           ? " (the file must be saved as UTF-8)"
                           : "");
}

static char *check_format(const json_t *object, bool required)
{
    const json_t *stated = json_object_get(object, "format");
    double format = field_number(object, "format");
    if (!stated || json_is_null(stated))
        return required ? format_text("damaged: \"format\" is missing") : NULL;
    if (!(format >= 1 && format == floor(format)))
        return format_text("damaged: \"format\" must be a whole number from 1");
    if (format > RESULTS_FORMAT)
        return format_text("format %.0f is newer than this weft-bench, which reads format %d; "
                           "use a later release",
                           format, RESULTS_FORMAT);
    return NULL;
}

static char *parse_machine(results *r, text_file *file)
{
    json_error_t error;
    const char *start = file->bytes + file->at;
    r->machine = json_loadb(start, file->size - file->at, JSON_REJECT_DUPLICATES, &error);
    if (!r->machine)
        return located_at(file, file->at + (size_t)(error.position > 0 ? error.position - 1 : 0),
                          syntax_problem(&error));
    r->facts = machine_facts_of(r->machine);
    char *problem = check_format(r->machine, true);
    const char *member = strstr(start, "\"format\"");
    return problem ? located_at(file, member ? (size_t)(member - file->bytes) : 0, problem) : NULL;
}

void results_add(results *r, sample s)
{
    r->samples = with_room(r->samples, r->count, sizeof s);
    r->samples[r->count++] = s;
}

/* Notes the sample in `seen`. A copy is known whatever the order and spelling of its members. */
static bool is_repeat(json_t *seen, const sample *s)
{
    json_t *line = sample_to_json(s);
    char *text = json_dumps(line, JSON_COMPACT | JSON_SORT_KEYS);
    bool repeat = json_object_get(seen, text) != NULL;
    json_object_set_new_nocheck(seen, text, json_true());
    free(text);
    json_decref(line);
    return repeat;
}

static char *take_line(results *r, const json_t *line, size_t number, json_t *seen)
{
    char *problem = check_format(line, false);
    if (problem)
        return problem;
    sample s;
    char *damage = sample_from_json(&s, line);
    if (!damage && !is_repeat(seen, &s)) {
        results_add(r, s);
        return NULL;
    }
    if (damage)
        problem = format_text("damaged: %s", damage);
    else if (s.kind != SAMPLE_FAILURE && r->repeated_lines++ == 0) /* a failure may well recur */
        r->first_repeated = number;
    free(damage);
    sample_free(&s);
    return problem;
}

static char *parse_samples(results *r, text_file *file)
{
    json_t *seen = json_object();
    char *problem = NULL;
    while (file->at < file->size && !problem) {
        const char *start = file->bytes + file->at;
        size_t length = pass_line(file);
        bool open = start + length == file->bytes + file->size;
        if (strspn(start, " \t") < length) {
            json_error_t error;
            json_t *line = json_loadb(start, length, JSON_REJECT_DUPLICATES, &error);
            /* A killed writer leaves the start of a line; a power cut may leave zeros. */
            if (!line && open && (start[0] == '{' || start[0] == '\0')) {
                r->torn_line = file->line;
                break;
            }
            problem = line ? take_line(r, line, file->line, seen) : syntax_problem(&error);
            json_decref(line);
        }
        r->intact_bytes = file->at;
        r->line_is_open = open;
    }
    json_decref(seen);
    return problem ? located(file, problem) : NULL;
}

static char *read_file(results *r, const char *folder, const char *name,
                       char *(*parse)(results *, text_file *))
{
    text_file file;
    char *problem = open_text(&file, folder, name);
    if (file.bytes && !problem)
        problem = parse(r, &file);
    close_text(&file);
    return problem;
}

void results_start(results *r, json_t *machine)
{
    *r = (results){.machine = json_incref(machine), .facts = machine_facts_of(machine)};
    results_find_states(r);
}

char *results_read(results *r, const char *folder)
{
    *r = (results){0};
    char *problem = read_file(r, folder, "machine.json", parse_machine);
    if (!problem)
        problem = read_file(r, folder, "samples.jsonl", parse_samples);
    results_find_states(r);
    return problem;
}

void results_load(results *r, const char *folder)
{
    char *problem = results_read(r, folder);
    if (problem)
        fail(STATUS_USAGE, "%s", problem);
}

void results_free(results *r)
{
    json_decref(r->machine);
    machine_facts_free(&r->facts);
    for (size_t i = 0; i < r->count; i++)
        sample_free(&r->samples[i]);
    free(r->samples);
    free(r->states);
    *r = (results){0};
}
