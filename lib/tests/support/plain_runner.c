/* Runs the cases without Criterion, each in a child of its own.
 *
 *   weft-cases [PATTERN...]     such as 'mutex*', or '-*_w8' to leave out; default: all
 */
#include "case.h"

#ifdef _WIN32
#include <shlwapi.h>
#else
#include <fnmatch.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

enum { SKIPPED = 77, AT_ONCE = 4 };

static const test_case *cases[2048];
static size_t case_count;

static const test_case *own_case; /* in a child */
static int passed, skipped, failed;

void case_register(const test_case *c)
{
    if (case_count == COUNT_OF(cases))
        check_failed(__FILE__, __LINE__, "too many cases for the table");
    cases[case_count++] = c;
}

void skip_if(bool condition, const char *reason)
{
    if (condition) {
        printf("skipped %s: %s\n", own_case->name, reason);
        exit(SKIPPED);
    }
}

static _Noreturn void run_and_exit(const test_case *c)
{
    own_case = c;
    if (!case_run(c))
        check_failed(__FILE__, __LINE__, "the case checked nothing");
    /* Not _exit: the tools look for leaks and set the status on the way out. */
    exit(0);
}

/* ---- Children. await_child returns which of them has ended. ---- */

#ifdef _WIN32

typedef HANDLE child;

static bool matches(const char *pattern, const char *name)
{
    return PathMatchSpecA(name, pattern);
}

static child start_child(const test_case *c)
{
    return start_self(c->name, 0, NULL);
}

static int await_child(const child *children, int count, int *status)
{
    DWORD ended = WaitForMultipleObjects((DWORD)count, children, FALSE, INFINITE);
    if (ended >= (DWORD)count || !GetExitCodeProcess(children[ended], (DWORD *)status))
        check_failed(__FILE__, __LINE__, "cannot wait for a case");
    CloseHandle(children[ended]);
    return (int)ended;
}

#else

typedef pid_t child;

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, 0) == 0;
}

static child start_child(const test_case *c)
{
    fflush(NULL);
    pid_t started = fork();
    if (started < 0)
        check_failed(__FILE__, __LINE__, "cannot fork: %m");
    if (started > 0)
        return started;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    run_and_exit(c);
}

/* A status of -N means signal N. */
static int await_child(const child *children, int count, int *status)
{
    pid_t ended = wait(status);
    *status = WIFEXITED(*status) ? WEXITSTATUS(*status) : -WTERMSIG(*status);
    for (int i = 0; i < count; i++)
        if (children[i] == ended)
            return i;
    check_failed(__FILE__, __LINE__, "cannot wait for a case: %m");
}

#endif

/* ---- Running ---- */

static bool is_selected(const char *name, char **patterns)
{
    bool wanted = !*patterns || **patterns == '-';
    for (; *patterns; patterns++) {
        bool leaves_out = **patterns == '-';
        if (matches(*patterns + leaves_out, name))
            wanted = !leaves_out;
    }
    return wanted;
}

static child children[AT_ONCE];
static const char *names[AT_ONCE];
static int running;

static void finish_a_case(void)
{
    int status = 0;
    int ended = await_child(children, running, &status);
    if (status == 0) {
        passed++;
    } else if (status == SKIPPED) {
        skipped++;
    } else {
        failed++;
        printf("FAILED %s: status %d\n", names[ended], status);
    }
    fflush(stdout);
    running--;
    children[ended] = children[running];
    names[ended] = names[running];
}

int main(int argc, char **argv)
{
    bool is_child = argc > 2 && strcmp(argv[1], "--case") == 0;
    for (size_t i = 0; i < case_count; i++) {
        if (is_child && strcmp(cases[i]->name, argv[2]) == 0)
            run_and_exit(cases[i]);
        if (is_child || !is_selected(cases[i]->name, argv + 1))
            continue;
        names[running] = cases[i]->name;
        children[running] = start_child(cases[i]);
        if (++running == AT_ONCE)
            finish_a_case();
    }
    while (running > 0)
        finish_a_case();
    printf("%d passed, %d skipped, %d failed\n", passed, skipped, failed);
    return failed > 0 || passed == 0;
}
