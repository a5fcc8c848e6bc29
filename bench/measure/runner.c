#include "measure/runner.h"

#include "support/child.h"
#include "support/fail.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Beginnings of NAME=VALUE. */
static const char *const TUNING_VARIABLES[] = {
    "OMP_",
    "GOMP_",
    "KMP_",
    "LIBOMP_",
    "TBB_",
    "GOGC=",
    "GODEBUG=",
    "GOMAXPROCS=",
    "GOMEMLIMIT=",
    "RAYON_",
    "RUST_MIN_STACK=",
    "JAVA_TOOL_OPTIONS=",
    "JDK_JAVA_OPTIONS=",
    "_JAVA_OPTIONS=",
    "GLIBC_TUNABLES=",
    "MALLOC_",
    "LD_PRELOAD=",
    "LD_AUDIT=",
    "LD_BIND_",
    "LD_PROFILE=",
};

static const char *const *chosen;
static size_t chosen_count;

void runner_set_environment(const char *const *settings, size_t count)
{
    chosen = settings;
    chosen_count = count;
}

static bool tunes(const char *setting)
{
    for (size_t i = 0; i < COUNT_OF(TUNING_VARIABLES); i++)
        if (strncmp(setting, TUNING_VARIABLES[i], strlen(TUNING_VARIABLES[i])) == 0)
            return true;
    return false;
}

static bool is_chosen(const char *setting, size_t from)
{
    for (size_t i = from; i < chosen_count; i++)
        if (strncmp(setting, chosen[i], strcspn(chosen[i], "=") + 1) == 0)
            return true;
    return false;
}

char *runner_withheld_variables(void)
{
    char *names = NULL;
    for (char **setting = environ; *setting; setting++) {
        char *name = format_text("%.*s", (int)strcspn(*setting, "="), *setting);
        if (tunes(*setting) && !is_chosen(*setting, 0))
            append_text(&names, ", ", name);
        free(name);
    }
    return names;
}

/* The caller frees the array. Of two settings for one name, the later holds. */
static const char **environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    const char **all = allocate(count + chosen_count + 1, sizeof *all);
    count = 0;
    for (char **setting = environ; *setting; setting++)
        if (!tunes(*setting) && !is_chosen(*setting, 0))
            all[count++] = *setting;
    for (size_t i = 0; i < chosen_count; i++)
        if (!is_chosen(chosen[i], i + 1))
            all[count++] = chosen[i];
    return all;
}

json_t *runner_ask(const runner_call *call, struct failure *failure)
{
    const char **settings = environment();
    child process = {.argv = (const char *[]){call->program, NULL},
                     .environment = settings,
                     .input = call->request,
                     .cpus = call->cpus,
                     .cpu_count = call->cpu_count,
                     .limit_s = call->limit_s,
                     .busy = call->busy};
    char *problem = NULL;
    char *output = child_output(&process, &problem);

    struct failure said = {0};
    json_t *reply = reply_parse(output, &said);
    if (!reply && *output)
        fail_run(failure, "%s: %s", problem ? problem : "failed", said.text);
    else if (!reply || problem)
        fail_run(failure, "%s", problem ? problem : "gave no answer");
    failure->bad_input = said.bad_input;
    if (problem) {
        json_decref(reply);
        reply = NULL;
    }
    free(problem);
    free(output);
    free(settings);
    return reply;
}
