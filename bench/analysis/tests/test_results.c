#include "made_up.h"

#include "support/fail.h"
#include "support/stats.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char MACHINE[] = "{\n \"cpus\": [0, 1],\n \"format\": 1\n}\n";

static char *folder;
static json_t *originals; /* the samples that `lines` writes */
static results r;

static void put(const char *name, const char *bytes, size_t size)
{
    char *path = format_text("%s/%s", folder, name);
    unlink(path);
    FILE *file = bytes ? fopen(path, "w") : NULL;
    cr_assert(!bytes || (file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0));
    free(path);
}

static void set_up(void)
{
    folder = format_text("%s/weft-test-XXXXXX", P_tmpdir);
    cr_assert(mkdtemp(folder));
    put("machine.json", MACHINE, strlen(MACHINE));
    results made = made_up_results();
    made_up_add(&made, (made_up){.c_ns = 100, .rounds = 2, .noise = 0.1});
    originals = json_array();
    for (size_t i = 0; i < made.count; i++)
        json_array_append_new(originals, sample_to_json(&made.samples[i]));
    results_free(&made);
}

static void tear_down(void)
{
    put("machine.json", NULL, 0);
    put("samples.jsonl", NULL, 0);
    rmdir(folder);
    free(folder);
    json_decref(originals);
    results_free(&r);
}

TestSuite(results, .init = set_up, .fini = tear_down, .timeout = 120);

static char *lines(const char *start, const char *line_end)
{
    char *text = format_text("%s", start);
    for (size_t i = 0; i < json_array_size(originals); i++) {
        char *line = json_dumps(json_array_get(originals, i), 0);
        append_text(&text, "", line);
        append_text(&text, "", line_end);
        free(line);
    }
    return text;
}

static char *read_back(const char *samples, size_t size)
{
    put("samples.jsonl", samples, size);
    results_free(&r);
    return results_read(&r, folder);
}

static void assert_refused(const char *samples, const char *expected)
{
    char *problem = read_back(samples, strlen(samples));
    cr_assert(problem && strstr(problem, expected), "got: %s", problem ? problem : "no error");
    free(problem);
}

static size_t line_ends_in(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

static void assert_originals(void)
{
    cr_assert_eq(r.count, json_array_size(originals));
    for (size_t i = 0; i < r.count; i++) {
        json_t *line = sample_to_json(&r.samples[i]);
        cr_assert(json_equal(line, json_array_get(originals, i)));
        json_decref(line);
    }
}

Test(results, a_repeated_line_counts_once_however_it_is_spelt)
{
    char *text = lines("", "\n");
    json_object_set_new(json_array_get(originals, 0), "cores", json_real(2));
    char *again = lines(text, " \r\n");
    json_object_set_new(json_array_get(originals, 0), "cores", json_integer(2));
    cr_assert_null(read_back(again, strlen(again)));
    assert_originals();
    cr_assert_eq(r.repeated_lines, r.count);
    cr_assert_eq(r.first_repeated, r.count + 1);
    free(again);
    free(text);
}

Test(results, line_ends_a_mark_and_empty_lines_change_nothing)
{
    static const char *const starts[] = {"", "\xef\xbb\xbf", "\n \t\n"};
    static const char *const ends[] = {"\n", "\r\n", "\r", " \n\n", "\r\r\n"};
    for (size_t i = 0; i < COUNT_OF(starts) * COUNT_OF(ends); i++) {
        char *text = lines(starts[i % COUNT_OF(starts)], ends[i / COUNT_OF(starts)]);
        cr_assert_null(read_back(text, strlen(text)));
        assert_originals();
        free(text);
    }
}

Test(results, a_file_cut_anywhere_keeps_exactly_its_whole_lines)
{
    char *text = lines("", "\n");
    for (size_t size = 0; size < 1200; size++) {
        cr_assert_null(read_back(text, size));
        size_t whole = line_ends_in(text, size + 1);
        bool torn = size > 0 && text[size] != '\n' && text[size - 1] != '\n';
        cr_assert_eq(r.count, whole);
        cr_assert_eq(r.torn_line, torn ? whole + 1 : 0);
        cr_assert_eq(r.line_is_open, text[size] == '\n');
        cr_assert(torn ? r.intact_bytes == 0 || text[r.intact_bytes - 1] == '\n'
                       : r.intact_bytes == size);
    }
    free(text);
}

Test(results, any_damaged_byte_is_blamed_on_its_line_or_leaves_a_sample_that_can_be_analysed)
{
    char *text = lines("", "\n");
    size_t size = strlen(text);
    uint64_t random = 1;
    int refused = 0;
    for (int trial = 0; trial < 600; trial++) {
        size_t at = random_below(&random, size - 1);
        char before = text[at];
        text[at] =
            (char)(trial % 2 ? (size_t) "0-e\"{[."[trial / 2 % 7] : random_below(&random, 256));
        char *problem = read_back(text, size);
        text[at] = before;
        if (problem) {
            char *place = format_text("samples.jsonl:%zu: ", line_ends_in(text, at) + 1);
            cr_assert(strstr(problem, place), "%s is not at %s", problem, place);
            free(place);
            refused++;
        } else {
            json_t *document = document_of(&r);
            cr_assert_gt(json_array_size(json_object_get(document, "curves")), 0);
            json_decref(document);
        }
        free(problem);
    }
    cr_assert_gt(refused, 400);
    free(text);
}

Test(results, any_value_in_any_member_is_refused_or_can_be_analysed)
{
    static const char *const keys[] = {"scenario", "shape",    "workers",    "cores",     "block",
                                       "grain_ns", "segments", "wall_ns",    "serial_ns", "kind",
                                       "waits",    "metrics",  "latency_ns", "retakes",   "role"};
    json_t *values = json_loads("[null, true, 0, -1, 1e-300, 1e300, 1e18, 0.5, \"\", \"counters\", "
                                "\"failure\", [], [1], {}, {\"a\": {\"b\": []}}]",
                                0, NULL);
    json_t *line = json_array_get(originals, 3);
    json_t *clean = json_copy(line);
    for (size_t i = 0; i < COUNT_OF(keys) * json_array_size(values); i++) {
        json_object_set(line, keys[i % COUNT_OF(keys)], json_array_get(values, i / COUNT_OF(keys)));
        char *text = lines("", "\n");
        char *problem = read_back(text, strlen(text));
        json_t *document = problem ? NULL : document_of(&r);
        cr_assert(problem ? strstr(problem, "samples.jsonl:4: ") != NULL : document != NULL);
        json_decref(document);
        free(problem);
        free(text);
        json_object_clear(line);
        json_object_update(line, clean);
    }
    json_decref(clean);
    json_decref(values);
}

Test(results, damage_is_named)
{
    assert_refused("\n{\"kind\":\"later\"}\r\n{\"scenario\":\"tree\"}\n",
                   ":3: damaged: \"executor\" is missing");
    assert_refused("{\"scenario\":7}\n", ":1: damaged: \"scenario\" must be a line of text");
    assert_refused("{\"scenario\":\n{}\n", ":1: damaged");
    assert_refused("[]\n", "expected a JSON object");
    assert_refused("<html>", ":1: damaged");
    assert_refused("\xff\xfe{", "UTF-8");
}

Test(results, machine_json_is_checked_with_its_line)
{
    static const char *const cases[][2] = {
        {"{\r\n\"cpus\": [],\r\n\"format\": 2\r\n}", "machine.json:3: format 2 is newer"},
        {"{\r\"format\": 1,\r\"cpus\": [0 1]\r}", "machine.json:3: damaged"},
        {"{\n\"format\": \"1\"}", "machine.json:2: damaged: \"format\" must be"},
        {"{}", "machine.json:1: damaged: \"format\" is missing"},
        {"", "machine.json:1: damaged"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put("machine.json", cases[i][0], strlen(cases[i][0]));
        assert_refused("", cases[i][1]);
    }
    put("machine.json", NULL, 0);
    assert_refused("", "machine.json: No such file");
}

Test(results, a_huge_file_is_refused_unread)
{
    put("samples.jsonl", "", 0);
    char *path = format_text("%s/samples.jsonl", folder);
    cr_assert_eq(truncate(path, (off_t)1 << 30), 0);
    char *problem = results_read(&r, folder);
    cr_assert(problem && strstr(problem, "limit of 256 MiB"));
    free(problem);
    free(path);
}
