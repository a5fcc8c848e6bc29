#include "graphs/draft.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define CHUNK_BYTES ((size_t)1 << 16)

/* NULL on failure. It may be a pipe, whose size shows only as it is read. */
static char *load(struct draft *draft, size_t *length)
{
    FILE *in = fopen(draft->path, "re");
    if (!in) {
        fail_input(draft->failure, "cannot read %s: %s", draft->path, strerror(errno));
        return NULL;
    }
    struct stat status;
    bool fits = fstat(fileno(in), &status) != 0 || (size_t)status.st_size <= GRAPH_FILE_MAX_BYTES;
    char *text = allocate(CHUNK_BYTES + 1, 1);
    size_t capacity = CHUNK_BYTES + 1;
    for (*length = 0; fits && !feof(in) && !ferror(in); fits = *length <= GRAPH_FILE_MAX_BYTES) {
        text = list_grow(text, *length + 1, &capacity, 1);
        *length += fread(text + *length, 1, capacity - *length - 1, in);
    }
    text[*length] = '\0';
    bool ok = fits && !ferror(in);
    if (!fits)
        draft_refuse(draft, "is too large: the limit is %zu MiB", GRAPH_FILE_MAX_BYTES >> 20);
    else if (!ok)
        fail_input(draft->failure, "cannot read %s: %s", draft->path, strerror(errno));
    fclose(in);
    if (!ok)
        free(text);
    return ok ? text : NULL;
}

/* PowerShell writes a command's output as UTF-16. Frees `wide`. */
static char *from_utf16(char *wide, size_t *length)
{
    size_t room = *length / 2 * 3;
    char *text = allocate(room + 1, 1), *in = wide, *out = text;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    iconv(decoder, &in, length, &out, &room);
    iconv_close(decoder);
    *length = (size_t)(out - text);
    free(wide);
    return text;
}

static bool read_text(struct draft *draft, const char *text, size_t length)
{
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    const char *first = text + mark + strspn(text + mark, " \t\r\n");
    if (first == text + length)
        return draft_refuse(draft, "is empty");
    if (memchr(text, '\0', length))
        return draft_refuse(draft, "is not text; give DOT or a Chrome trace in JSON, uncompressed");
    draft->file->trace = *first == '{' || *first == '[';
    return (draft->file->trace ? read_trace : read_dot)(draft, text + mark, length - mark);
}

bool graph_file_read(const char *path, double unstated_ns, struct graph_file *file,
                     struct failure *failure)
{
    *file = (struct graph_file){0};
    struct draft draft = {.path = path, .file = file, .failure = failure};
    size_t length;
    char *text = load(&draft, &length);
    if (text && (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0))
        text = from_utf16(text, &length);
    bool ok = text && read_text(&draft, text, length);
    free(text);
    ok = ok && draft_finish(&draft, unstated_ns);
    draft_free(&draft);
    if (!ok)
        graph_file_free(file);
    return ok;
}

void graph_file_free(struct graph_file *file)
{
    dag_destroy(&file->dag);
    free(file->notes);
    *file = (struct graph_file){0};
}
