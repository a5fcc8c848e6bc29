/* Graph files as tools and people write them. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "graphs/graph_file.h"
#include "support/fail.h"

static struct graph_file file;
static struct failure failure;

static void tear_down(void)
{
    graph_file_free(&file);
}

TestSuite(graph_files, .fini = tear_down, .timeout = 120);

static bool read_bytes(const char *bytes, size_t length, off_t size, double unstated_ns)
{
    int fd = memfd_create("graph", 0);
    cr_assert_eq(write(fd, bytes, length), (ssize_t)length);
    cr_assert_eq(ftruncate(fd, size), 0);
    char *path = format_text("/proc/self/fd/%d", fd);
    graph_file_free(&file);
    bool ok = graph_file_read(path, unstated_ns, &file, &failure);
    free(path);
    close(fd);
    return ok;
}

/* Single quotes stand for double ones. A task that states no duration takes 1 µs. */
static bool read_text(const char *text)
{
    char *copy = format_text("%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    bool ok = read_bytes(copy, strlen(copy), (off_t)strlen(copy), 1000);
    free(copy);
    return ok;
}

static void expect_graph(const char *text, size_t tasks, size_t edges, double work_us,
                         double span_us)
{
    cr_assert(read_text(text), "%s", failure.text);
    cr_expect(file.tasks == tasks && file.edges == edges && file.work_ns == work_us * 1000 &&
                  file.span_ns == span_us * 1000,
              "%zu tasks, %zu edges, work %g ns and span %g ns in %.400s", file.tasks, file.edges,
              file.work_ns, file.span_ns, text);
}

static void expect_refusal(const char *text, const char *cause)
{
    cr_assert_not(read_text(text), "%s", text);
    cr_expect(failure.bad_input && strstr(failure.text, cause), "%s", failure.text);
}

Test(graph_files, dot_gives_work_span_and_a_greedy_time)
{
    expect_graph("digraph { a [duration='2us']; b [duration='0.01 ms']; c [Duration='3 \u00b5s'];"
                 " a -> {b c d} -> e; a -> b; a -> b [color=red] }",
                 5, 6, 17, 13);
    cr_assert_eq(file.unstated, 2);
    cr_assert_float_eq(graph_file_greedy_ns(&file, 1), 17000, 0.01);
    cr_assert_float_eq(graph_file_greedy_ns(&file, 2), 13000, 0.01);
}

Test(graph_files, dot_may_have_subgraphs_defaults_ports_and_any_names)
{
    expect_graph(
        "\xef\xbb\xbf/* note */\r\nstrict digraph 'a b' { node [duration='5us']\r\n"
        " subgraph cluster_x { node [duration='2us']; '\u00fcber \\'x\\'' -> \u4efb\u52a1 }"
        " \u4efb\u52a1:out -> <b>:in; lone }\r\n",
        4, 2, 14, 9);
    const char wide[] = "\xff\xfe"
                        "d\0i\0g\0r\0a\0p\0h\0{\0a\0-\0>\0b\0}\0";
    cr_assert(read_bytes(wide, sizeof wide - 1, sizeof wide - 1, 0), "%s", failure.text);
    cr_assert_eq(file.edges, 1);
}

Test(graph_files, a_missing_duration_is_the_mean_of_the_others_by_default)
{
    const char *text = "digraph { a [duration=\"2us\"]; b [duration=\"4us\"]; c }";
    cr_assert(read_bytes(text, strlen(text), (off_t)strlen(text), 0));
    cr_assert(file.unstated_ns == 3000 && file.work_ns == 9000);
}

Test(graph_files, a_graph_of_ninja_is_read_and_its_labels_name_a_cycle)
{
    const char *head = "digraph ninja {\nrankdir='LR'\nnode [fontsize=10, shape=box, height=0.25]\n"
                       "'0x1' [label='app']\n'0x2' [label='link', shape=ellipse]\n'0x2' -> '0x1'\n"
                       "'0x3' -> '0x2' [arrowhead=none]\n'0x3' [label='a.o']\n"
                       "'0x4' -> '0x3' [label=' cc']\n'0x4' [label='a.c']\n";
    char *text = format_text("%s}", head);
    expect_graph(text, 4, 3, 4, 4);
    free(text);
    text = format_text("%s '0x1' -> '0x3' }", head);
    expect_refusal(text, "cycle of 3 tasks, so it could never finish: app -> a.o -> link -> app");
    free(text);
}

Test(graph_files, what_a_taskflow_subflow_or_module_holds_runs_in_its_place)
{
    expect_graph("digraph Taskflow { subgraph cluster_p0x9 { label='Taskflow: top';"
                 " p0x1[label='A']; p0x1 -> p0x2; p0x2[label='B']; p0x2 -> p0x3;"
                 " subgraph cluster_p0x2 { label='Subflow: B'; color=blue"
                 "  p0x4[label='B1']; p0x4 -> p0x2;"
                 "  subgraph cluster_p0x4 { label='Subflow: B1'; p0x5[label='x']; p0x5 -> p0x4; } }"
                 " p0x3[shape=box3d, color=blue, label='M [m1]']; }"
                 " subgraph cluster_p0x8 { label='m1'; p0x6[label='y']; p0x6 -> p0x7; } }",
                 7, 5, 7, 7);
}

Test(graph_files, bad_dot_is_refused_with_its_cause)
{
    expect_refusal("digraph { a -> a }", "a -> a");
    expect_refusal("digraph { x -> a -> b -> c -> a; c -> y }", "a -> b -> c -> a");
    expect_refusal("graph { a -- b }", "undirected");
    expect_refusal("digraph {\n a -> \n\n ; }", "line 4");
    expect_refusal("digraph { a [label='open }", "DOT");
    expect_refusal("digraph { a } digraph { b }", "2 graphs");
    expect_refusal("digraph { a [duration=12] }", "task 'a': '12' has no unit");
    expect_refusal("digraph { a [duration=12us] }", "needs quotes");
    expect_refusal("digraph { a [duration='-1us'] }", "out of range");
    expect_refusal("digraph { a [duration=0] }", "no work");
    expect_refusal("digraph { }", "no tasks");
    expect_refusal(" \n", "empty");
    expect_graph("digraph { a -> b }", 2, 1, 2, 2);
    cr_assert_not(read_bytes("digraph {", 9, GRAPH_FILE_MAX_BYTES + 1, 0));
    cr_assert_not_null(strstr(failure.text, "limit is 1024 MiB"), "%s", failure.text);
}

#define SLICE(tid, ts, dur)                                                                        \
    "{'ph':'X','name':'t" #tid "','pid':1,'tid':" #tid ",'ts':" #ts ",'dur':" #dur "},"
#define EVENT(ph, tid, ts, more) "{'ph':'" #ph "','pid':1,'tid':" #tid ",'ts':" #ts more "},"
#define FLOW(id, from, leaves, to, enters)                                                         \
    EVENT(s, from, leaves, ",'id':" #id) EVENT(f, to, enters, ",'bp':'e','id':" #id)
#define JOB ",'cat':'job'"
#define LAST "{'ph':'M','name':'thread_name','args':{'name':'x','ts':[{'ph':'X'}]}}"

Test(graph_files, every_form_of_a_trace_gives_the_same_graph)
{
#define DIAMOND                                                                                    \
    SLICE(1, 0, 10)                                                                                \
    SLICE(2, 12, 20)                                                                               \
    SLICE(1, 11, 5)                                                                                \
    EVENT(B, 1, 40, "")                                                                            \
    EVENT(E, 1, 50, "")                                                                            \
    FLOW(1, 1, 10, 2, 12)                                                                          \
    FLOW(2, 1, 0, 1, 11)                                                                           \
    FLOW('0x3', 2, 32, 1, 40)                                                                      \
    EVENT(s, 1, 16, ",'id2':{'local':'4'}") EVENT(f, 1, 30, ",'id2':{'local':'4'}")
    const char *forms[] = {"[" DIAMOND LAST "]", "[" DIAMOND, "[" DIAMOND "\n]\n", "[" DIAMOND LAST,
                           "{'meta':[{'ph':'X'}],'traceEvents':[" DIAMOND LAST "],'x':{}}"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        expect_graph(forms[i], 4, 4, 45, 40);
        cr_assert(file.trace && !file.no_dependencies && !file.notes, "%s", file.notes);
    }
}

Test(graph_files, a_flow_in_the_middle_of_a_slice_cuts_it_there)
{
    expect_graph("[" SLICE(1, 0, 100) SLICE(2, 21, 50) FLOW(1, 1, 20, 2, 21) FLOW(2, 2, 71, 1, 90),
                 4, 4, 150, 100);
    expect_graph("[" SLICE(1, 0, 10) SLICE(2, 20, 10) SLICE(3, 40, 10) EVENT(s, 1, 5, ",'id':1")
                     EVENT(t, 2, 20, ",'id':1") EVENT(f, 3, 40, ",'id':1"),
                 4, 3, 30, 25);
    expect_graph("[" EVENT(X, 1, 0, ",'dur':10,'bind_id':'a','flow_out':true")
                     EVENT(X, 2, 10, ",'dur':5,'bind_id':'a','flow_in':true")
                         EVENT(X, 3, 12, ",'dur':7,'bind_id':'a','flow_in':true"),
                 3, 2, 22, 17);
}

Test(graph_files, nested_slices_count_once_and_only_a_job_is_a_task_of_its_own)
{
    expect_graph("[" SLICE(1, 10, 30) SLICE(1, 0, 100) SLICE(1, 0, 10) SLICE(1, 90, 11)
                     SLICE(2, 100, 5) FLOW(1, 1, 100, 2, 100),
                 2, 1, 105, 105);
    /* A job kicks another at 10, and runs it in its own wait from 40 to 90. */
    expect_graph("[" EVENT(B, 1, 0, JOB) EVENT(B, 1, 40, JOB) EVENT(E, 1, 90, "")
                     EVENT(E, 1, 100, "") FLOW(1, 1, 10, 1, 40),
                 4, 4, 100, 70);
}

Test(graph_files, a_trace_without_flows_says_so_and_keeps_each_thread_in_order)
{
    expect_graph("[" SLICE(1, 1700000000000000.001, 10) SLICE(1, 1700000000000020, 10)
                     SLICE(2, '1700000000000000', 5),
                 3, 0, 25, 20);
    cr_assert(file.no_dependencies && strstr(file.notes, "no dependencies"));
}

Test(graph_files, a_slice_may_lack_its_duration_or_its_end)
{
    expect_graph("[" EVENT(X, 1, 0, "") SLICE(1, 50, 10) FLOW(1, 1, 0, 1, 50), 2, 1, 11, 11);
    cr_assert_eq(file.unstated, 1);
    expect_graph("[" EVENT(E, 1, 0, "") EVENT(B, 1, 5, "") SLICE(1, 50, 10), 1, 0, 55, 55);
    cr_assert_not_null(strstr(file.notes, "never end"));
}

Test(graph_files, a_bad_trace_is_refused_with_its_cause)
{
    expect_refusal("{'traceEvents':[" SLICE(1, 0, 1) LAST "],'otherData':{'dropped_events':7}}",
                   "dropped 7 events");
    expect_refusal("{'traceEvents':[\n" SLICE(1, 0, 1), "not valid JSON, in line 2");
    expect_refusal("[" SLICE(1, 0, 1) "{'ph':'X','ts", "not valid JSON");
    expect_refusal("[" SLICE(1, 0, 1) "oops " SLICE(1, 0, 1), "not valid JSON");
    expect_refusal("{'nodes':[]}", "traceEvents");
    expect_refusal("[" LAST "]", "no tasks");
    expect_refusal("[" SLICE(1, 0, 1) SLICE(1, 'soon', 1), "'ts' in event 2");
    expect_refusal("[" SLICE(1, 0, 5) SLICE(2, 9, 5) FLOW(1, 1, 5, 2, 9) FLOW(2, 2, 14, 1, 0),
                   "cycle of 2 tasks");
}

Test(graph_files, a_long_chain_needs_no_deep_stack_and_runs_as_a_scenario)
{
    enum { TASKS = 100000 };
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    fputs("digraph {", out);
    for (int task = TASKS; task-- > 1;)
        fprintf(out, "t%d -> t%d\n", task - 1, task);
    fputs("}", out);
    fclose(out);
    expect_graph(text, TASKS, TASKS - 1, TASKS, TASKS);
    free(text);

    struct graph_params params = {.cores = 4, .length = 2, .iterations = 50, .dag = &file.dag};
    struct outcome outcome;
    cr_assert(scenario_expect(scenario_find("graph"), &params, &outcome, &failure));
    cr_assert(outcome.segments == 2 * (uint64_t)TASKS && outcome.mean_iterations == 50);
    cr_assert(outcome.ceiling == 0.25 && outcome.greedy == 0.25);
}
