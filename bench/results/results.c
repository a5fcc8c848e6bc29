#include "results/results.h"

#include "part.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/system.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_MIB 256
/* Keeps every product and quotient of a sample's numbers finite. */
static const double LARGEST = 1e18;
static const double SMALLEST = 1e-6;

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

static bool is_plain_text(const json_t *value)
{
    const char *text = json_string_value(value);
    for (const char *at = text; at && *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return text != NULL;
}

static bool has_type(const json_t *value, field_type type)
{
    double number = json_is_number(value) ? json_number_value(value) : NAN;
    switch (type) {
    case FIELD_TEXT:
        return is_plain_text(value);
    case FIELD_NUMBER:
        return fabs(number) <= LARGEST;
    case FIELD_POSITIVE:
        return number >= SMALLEST && number <= LARGEST;
    case FIELD_INDEX:
    case FIELD_COUNT:
        return number >= (type == FIELD_COUNT) && number <= LARGEST && number == floor(number);
    case FIELD_OBJECT:
        return json_is_object(value);
    case FIELD_ARRAY:
        return json_is_array(value);
    default:
        return true;
    }
}

static char *check_fields(const json_t *object, const field_rule *rules)
{
    static const char *const expected[] = {
        [FIELD_TEXT] = "a line of text",
        [FIELD_NUMBER] = "a number",
        [FIELD_POSITIVE] = "a number above zero",
        [FIELD_INDEX] = "a whole number from 0",
        [FIELD_COUNT] = "a whole number from 1",
        [FIELD_OBJECT] = "an object",
        [FIELD_ARRAY] = "an array",
    };
    if (!json_is_object(object))
        return format_text("damaged: expected a JSON object");
    for (const field_rule *rule = rules; rule && rule->key; rule++) {
        const json_t *value = json_object_get(object, rule->key);
        bool absent = !value || json_is_null(value);
        if (absent && !rule->optional)
            return format_text("damaged: \"%s\" is missing", rule->key);
        if (!absent && !has_type(value, rule->type))
            return format_text("damaged: \"%s\" must be %s", rule->key, expected[rule->type]);
    }
    return NULL;
}

static char *check_format(const json_t *object, bool optional)
{
    char *problem = check_fields(object, (field_rule[]){{"format", FIELD_COUNT, optional}, {0}});
    if (!problem && field_number(object, "format") > RESULTS_FORMAT)
        problem = format_text("format %.0f is newer than this weft-bench, which reads format %d; "
                              "use a later release",
                              field_number(object, "format"), RESULTS_FORMAT);
    return problem;
}

static char *parse_machine(results *r, text_file *file)
{
    json_error_t error;
    const char *start = file->bytes + file->at;
    r->machine = json_loadb(start, file->size - file->at, JSON_REJECT_DUPLICATES, &error);
    if (!r->machine)
        return located_at(file, file->at + (size_t)(error.position > 0 ? error.position - 1 : 0),
                          syntax_problem(&error));
    char *problem = check_format(r->machine, false);
    const char *member = strstr(start, "\"format\"");
    return problem ? located_at(file, member ? (size_t)(member - file->bytes) : 0, problem) : NULL;
}

static const char *kind_of(const json_t *sample)
{
    return *field_text(sample, "kind") ? field_text(sample, "kind") : sweep_part.name;
}

static char *check_sample(const json_t *sample)
{
    static const field_rule common[] = {
        {"kind", FIELD_TEXT, true},
        {"key", FIELD_TEXT, true},
        {"latency_ns", FIELD_NUMBER, true},
        {"latency_before_ns", FIELD_POSITIVE, true},
        {"latency_after_ns", FIELD_POSITIVE, true},
        {"elapsed_ns", FIELD_NUMBER, true},
        {"other_load_ns", FIELD_NUMBER, true},
        {"steal_ns", FIELD_NUMBER, true},
        {"throttled_ns", FIELD_NUMBER, true},
        {"retakes", FIELD_ARRAY, true},
        {0},
    };
    char *problem = check_format(sample, true);
    if (!problem)
        problem = check_fields(sample, common);
    const part *owner = part_named(kind_of(sample));
    if (!problem && owner)
        problem = check_fields(sample, owner->fields);
    return problem;
}

void results_add(results *r, json_t *sample)
{
    json_array_append_new(field_array(r->samples, kind_of(sample)), sample);
}

static char *parse_samples(results *r, text_file *file)
{
    while (file->at < file->size) {
        const char *line = file->bytes + file->at;
        size_t length = pass_line(file);
        bool open = line + length == file->bytes + file->size;
        if (strspn(line, " \t") < length) {
            json_error_t error;
            json_t *sample = json_loadb(line, length, JSON_REJECT_DUPLICATES, &error);
            /* A killed writer leaves the start of a line; a power cut may leave zeros. */
            if (!sample && open && (line[0] == '{' || line[0] == '\0')) {
                r->torn_line = file->line;
                return NULL;
            }
            char *problem = sample ? check_sample(sample) : syntax_problem(&error);
            if (problem) {
                json_decref(sample);
                return located(file, problem);
            }
            results_add(r, sample);
        }
        r->intact_bytes = file->at;
        r->line_is_open = open;
    }
    return NULL;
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

char *results_read(results *r, const char *folder)
{
    *r = (results){.samples = json_object()};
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
    json_decref(r->samples);
    free(r->states);
    *r = (results){0};
}

const json_t *results_samples(const results *r, const char *kind)
{
    return json_object_get(r->samples, kind);
}
