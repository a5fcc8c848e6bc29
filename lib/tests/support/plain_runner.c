/* Runs the cases without Criterion, each in a child of its own.
 *
 *   weft-cases [PATTERN...]     such as 'mutex*', or '-*_w8' to leave out; default: all
 */
#include "case.h"

#include <fnmatch.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77, AT_ONCE = 4 };

static struct {
    const test_case *c;
    pid_t child;
} cases[2048];
static size_t case_count;

static const test_case *own_case; /* in a child */
static int passed, skipped, failed;

void case_register(const test_case *c)
{
    if (case_count == COUNT_OF(cases))
        check_failed(__FILE__, __LINE__, "too many cases for the table");
    cases[case_count++].c = c;
}

void skip_if(bool condition, const char *reason)
{
    if (condition) {
        printf("skipped %s: %s\n", own_case->name, reason);
        exit(SKIPPED);
    }
}

static bool is_selected(const char *name, char **patterns)
{
    bool wanted = !*patterns || **patterns == '-';
    for (; *patterns; patterns++) {
        bool leaves_out = **patterns == '-';
        if (fnmatch(*patterns + leaves_out, name, 0) == 0)
            wanted = !leaves_out;
    }
    return wanted;
}

static pid_t start_case(const test_case *c)
{
    fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        check_failed(__FILE__, __LINE__, "cannot fork: %m");
    if (child > 0)
        return child;
    own_case = c;
    if (!case_run(c))
        check_failed(__FILE__, __LINE__, "the case checked nothing");
    /* Not _exit: the tools look for leaks and set the status on the way out. */
    exit(0);
}

static void finish_a_case(void)
{
    int status = 0;
    pid_t child = wait(&status);
    size_t i = 0;
    while (i < case_count && cases[i].child != child)
        i++;
    if (i == case_count)
        check_failed(__FILE__, __LINE__, "cannot wait for a case: %m");
    const char *name = cases[i].c->name;
    cases[i].child = 0;
    if (status == 0) {
        passed++;
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED) {
        skipped++;
    } else {
        failed++;
        if (WIFSIGNALED(status))
            printf("FAILED %s: %s\n", name, strsignal(WTERMSIG(status)));
        else
            printf("FAILED %s: status %d\n", name, WEXITSTATUS(status));
    }
    fflush(stdout);
}

int main(int argc, char **argv)
{
    (void)argc;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int running = 0;
    for (size_t i = 0; i < case_count; i++) {
        if (!is_selected(cases[i].c->name, argv + 1))
            continue;
        cases[i].child = start_case(cases[i].c);
        if (++running == AT_ONCE) {
            finish_a_case();
            running--;
        }
    }
    for (; running > 0; running--)
        finish_a_case();
    printf("%d passed, %d skipped, %d failed\n", passed, skipped, failed);
    return failed > 0 || passed == 0;
}
