#include "build_info.h"
#include "cli/commands.h"
#include "results/folder.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/values.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* clang-format off */
static const command *const all_commands[] = {
    &run_command,
    &costs_command,
    &claims_command,
    &report_command,
    &compare_command,
    &advise_command,
    &apply_command,
    &machine_command,
    &list_command,
    NULL,
};
/* clang-format on */

static void print_overview(FILE *out)
{
    fputs("Usage: weft-bench COMMAND [OPTION...]\n\n"
          "Measures how small a task can be before threads, or fibers, waste the machine.\n\n",
          out);
    table lines = {0};
    for (const command *const *c = all_commands; *c; c++)
        if ((*c)->purpose)
            table_row(&lines, "%s %s\t%s", (*c)->name, (*c)->operands ? (*c)->operands : "",
                      (*c)->purpose);
    table_print(&lines, out);
    fputs("\nStart with 'weft-bench run --quick'. 'weft-bench COMMAND --help' lists the options.\n",
          out);
}

static const command *find_command(const char *name)
{
    char *choices = NULL;
    for (const command *const *c = all_commands; *c; c++) {
        if (strcasecmp((*c)->name, name) == 0) {
            free(choices);
            return *c;
        }
        if ((*c)->purpose)
            append_text(&choices, ", ", (*c)->name);
    }
    fail(STATUS_USAGE, "unknown command '%s'; choose from %s", name, choices);
}

/* --resume with no other word on what to measure means: as the folder's run was started. */
static void recall_options(options *o, const command *c)
{
    static name_list words;
    static options recalled;
    const char *folder = folder_to_resume(o->out);
    results stored;
    results_load(&stored, folder);
    const json_t *line = json_object_get(stored.machine, "command_line");
    for (size_t i = 1; json_is_string(json_array_get(line, i)); i++)
        name_list_push(&words, json_string_value(json_array_get(line, i)));
    results_free(&stored);
    if (words.count == 0 || strcmp(words.items[0], c->name) != 0)
        fail(STATUS_USAGE, "cannot resume %s: it was not started by 'weft-bench %s'%s%s", folder,
             c->name, words.count ? " but by " : "", words.count ? words.items[0] : "");

    options_parse(&recalled, c, (int)words.count, (char **)words.items);
    if (recalled.input && !o->input)
        fail(STATUS_USAGE, "cannot resume %s without its input file; give --input again", folder);
    options typed = *o;
    *o = recalled;
    o->out = folder;
    o->input = typed.input;
    o->dry_run = typed.dry_run;
    o->json = typed.json;
    o->no_plots = typed.no_plots;
    o->no_titles = typed.no_titles;
    o->verbose = typed.verbose;
    o->timeout_ns = typed.timeout_ns > 0 ? typed.timeout_ns : recalled.timeout_ns;
    o->resume = true;
    o->overwrite = false;
    name_list_free(&typed.public_words);
}

static int dispatch(int argc, char **argv)
{
    static options o;
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("weft-bench " WEFT_VERSION);
        return STATUS_DONE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        if (argc > 2)
            options_print_help(find_command(argv[2]));
        else
            print_overview(stdout);
        return STATUS_DONE;
    }
    const command *c = find_command(argv[1]);
    options_parse(&o, c, argc - 1, argv + 1);
    if (o.resume && !o.shapes_plan)
        recall_options(&o, c);
    return c->run(&o);
}

/* A file that we open must not take the place of a closed standard stream, and so get its text. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream)
            exit(STATUS_FAILED);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    /* A limit on file sizes then shows as a failed write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(STATUS_FAILED, "cannot write to standard output: %s", strerror(errno));
    return status;
}
