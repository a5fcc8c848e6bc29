#include "support/child.h"

#include "support/cores.h"
#include "support/fail.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ANSWER_BYTES = 64 << 20 };

/* The request and the answer are files in memory. Neither side can then block on a full pipe,
 * and the harness does not wake, on a measured core, while the child writes. */
typedef struct channels {
    int request, answer;
    int lifeline[2];
} channels;

static channels open_channels(const char *input)
{
    channels io = {.request = memfd_create("request", MFD_CLOEXEC),
                   .answer = memfd_create("answer", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    if (io.request < 0 || io.answer < 0 || pipe2(io.lifeline, O_CLOEXEC) != 0 ||
        (input && dprintf(io.request, "%s", input) < 0) || lseek(io.request, 0, SEEK_SET) != 0)
        fail(STATUS_FAILED, "cannot talk to a child process: %s", strerror(errno));
    /* A child that prints without end must not fill the memory. If the size is refused, a limit
     * on file sizes already sees to that. */
    if (ftruncate(io.answer, MAX_ANSWER_BYTES) == 0)
        fcntl(io.answer, F_ADD_SEALS, F_SEAL_GROW);
    return io;
}

/* The death signal reaches only the child itself. For what it starts in turn, the kernel is asked
 * to kill the whole process group when the harness's end of the lifeline closes. */
static bool tie_to_harness(pid_t harness, const int lifeline[2])
{
    close(lifeline[1]);
    return setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
           fcntl(lifeline[0], F_SETFD, 0) == 0 && fcntl(lifeline[0], F_SETOWN, -getpid()) == 0 &&
           fcntl(lifeline[0], F_SETSIG, SIGKILL) == 0 &&
           fcntl(lifeline[0], F_SETFL, O_ASYNC) == 0 && getppid() == harness;
}

__attribute__((noreturn)) static void be_child(const child *c, const channels *io, pid_t harness)
{
    /* A process group of its own is in the terminal's background, and may still complain. */
    signal(SIGTTOU, SIG_IGN);
    if (!tie_to_harness(harness, io->lifeline) || dup2(io->request, STDIN_FILENO) < 0 ||
        (c->cpu_count > 0 && !cores_bind(c->cpus, c->cpu_count))) {
        complain("cannot set up a child process: %s", strerror(errno));
        _exit(CHILD_CANNOT_START);
    }
    if (dup2(io->answer, STDOUT_FILENO) >= 0)
        execvpe(c->argv[0], (char *const *)c->argv,
                c->environment ? (char *const *)c->environment : environ);
    complain("cannot start %s: %s", c->argv[0], strerror(errno));
    _exit(CHILD_CANNOT_START);
}

static pid_t start_process(void)
{
    pid_t pid = fork();
    if (pid < 0)
        fail(STATUS_FAILED, "cannot start a child process: %s", strerror(errno));
    return pid;
}

static pid_t start_spinner(const child *c, pid_t harness)
{
    pid_t pid = start_process();
    if (pid > 0)
        return pid;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != harness)
        _exit(CHILD_CANNOT_START);
    cores_bind(c->cpus, c->cpu_count);
    for (;;) {
    }
}

static int stop_process(pid_t pid)
{
    int status = 0;
    kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
    return status;
}

/* Waits for the child's end without reaping it, so that its group's id cannot be reused yet. */
static bool ends_in_time(pid_t pid, double limit_s, const sigset_t *child_signal)
{
    /* Time is counted in short waits: a suspended harness (Ctrl-Z, a laptop's lid) then costs the
     * child one of them, not its whole limit. */
    const struct timespec step = {.tv_nsec = limit_s < 0.5 ? (long)(limit_s * 1e9) : 500000000};
    for (double waited = 0;;) {
        siginfo_t ended = {0};
        if (waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid)
            return true;
        if (waited >= limit_s)
            return false;
        if (sigtimedwait(child_signal, NULL, &step) < 0 && errno == EAGAIN)
            waited += (double)step.tv_nsec * 1e-9;
    }
}

static char *read_output(int file)
{
    size_t size = (size_t)lseek(file, 0, SEEK_CUR);
    char *text = allocate(size + 1, 1);
    if (pread(file, text, size, 0) < 0)
        fail(STATUS_FAILED, "cannot read a child's answer: %s", strerror(errno));
    return text;
}

char *child_output(const child *c, char **problem)
{
    *problem = NULL;
    cores_topology();         /* loaded once here, not in every child */
    signal(SIGCHLD, SIG_DFL); /* if it came in ignored, no status could be collected */
    fflush(NULL);
    pid_t harness = getpid();
    pid_t *spinners = allocate((size_t)c->busy, sizeof *spinners);
    for (int i = 0; i < c->busy; i++)
        spinners[i] = start_spinner(c, harness);
    channels io = open_channels(c->input);
    pid_t pid = start_process();
    if (pid == 0)
        be_child(c, &io, harness);

    sigset_t child_signal;
    sigset_t before;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child_signal, &before);
    bool ended = ends_in_time(pid, c->limit_s, &child_signal);
    kill(-pid, SIGKILL);
    int status = stop_process(pid);
    for (int i = 0; i < c->busy; i++)
        stop_process(spinners[i]);
    free(spinners);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (c->exit_status)
        *c->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    if (!ended)
        *problem = format_text("hung, and was stopped after %.3g s", c->limit_s);
    else if (WIFSIGNALED(status))
        *problem = format_text("was killed by signal %d (%s)", WTERMSIG(status),
                               strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        *problem = format_text("ended with status %d", WEXITSTATUS(status));

    char *output = read_output(io.answer);
    close(io.request);
    close(io.answer);
    close(io.lifeline[0]);
    close(io.lifeline[1]);
    return output;
}
