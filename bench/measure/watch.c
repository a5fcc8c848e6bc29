/* CPU time and switches are exact: wait4 sums them over the program and all that it waited for.
 * Threads and their time in the run queue are in /proc only while they live, so they are polled. */
#include "measure/watch.h"

#include "measure/conditions.h"
#include "support/cgroup.h"
#include "support/cores.h"
#include "support/fail.h"
#include "support/system.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127, KILLED = 128 };

/* Within these bounds, the pause between two polls is a hundred times what a poll costs. */
static const double LEAST_PAUSE_S = 0.01, MOST_PAUSE_S = 0.5, PAUSE_PER_COST = 100;

/* The kernel's PID_MAX_LIMIT. Only the pages of the ids that occur are ever touched. */
enum { ID_LIMIT = 4 << 20 };

typedef struct task {
    bool ours;       /* it was the program or a descendant at the last poll */
    double ready_ns; /* as last read */
} task;

/* The next process or thread in a folder of /proc, or 0. */
static long next_id(DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        long id = strtol(entry->d_name, NULL, 10);
        if (id > 0 && id < ID_LIMIT)
            return id;
    }
    return 0;
}

/* 0 if the process is gone. */
static long parent_of(long process)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/stat", process);
    char *line = system_line(path, "");
    const char *after_name = line ? strrchr(line, ')') : NULL;
    long parent = after_name && strlen(after_name) > 3 ? strtol(after_name + 3, NULL, 10) : 0;
    free(line);
    return parent < ID_LIMIT ? parent : 0;
}

/* Adds what the process's threads have spent ready since the last poll, and counts them. */
static int poll_threads(watched_program *seen, task *tasks, long process)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/task", process);
    DIR *folder = opendir(path);
    int count = 0;
    for (long thread; (thread = next_id(folder)); count++) {
        snprintf(path, sizeof path, "/proc/%ld/task/%ld/schedstat", process, thread);
        double now = system_number(path, "", 1), before = tasks[thread].ready_ns;
        if (isnan(now))
            continue;
        /* It is less than before if the id has gone to a new thread. */
        seen->ready_ns = fmax(seen->ready_ns, 0) + (now < before ? now : now - before);
        tasks[thread].ready_ns = now;
    }
    if (folder)
        closedir(folder);
    return count;
}

/* A child whose id is below its parent's is found by the next poll. */
static void poll_tree(watched_program *seen, task *tasks, pid_t root)
{
    DIR *folder = opendir("/proc");
    int threads = 0;
    for (long process; (process = next_id(folder));) {
        tasks[process].ours = process == root || tasks[parent_of(process)].ours;
        if (tasks[process].ours)
            threads += poll_threads(seen, tasks, process);
    }
    if (folder)
        closedir(folder);
    seen->threads = fmax(seen->threads, threads);
}

static double own_cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Leaves the program unreaped, so that its last figures can still be read. */
static void poll_until_end(watched_program *seen, task *tasks, pid_t pid, const sigset_t *signals)
{
    for (double pause_s = LEAST_PAUSE_S;;) {
        struct timespec pause = {.tv_nsec = (long)(pause_s * 1e9)};
        siginfo_t got, ended = {0};
        int number = sigtimedwait(signals, &got, &pause);
        /* What the terminal sends has reached the program too. */
        if (number > 0 && number != SIGCHLD && got.si_code != SI_KERNEL)
            kill(pid, number);
        if (waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid)
            return;
        double before = own_cpu_s();
        poll_tree(seen, tasks, pid);
        pause_s = fmin(fmax(PAUSE_PER_COST * (own_cpu_s() - before), LEAST_PAUSE_S), MOST_PAUSE_S);
    }
}

static pid_t start_program(char *const *argv, const sigset_t *mask)
{
    sigset_t ignored_by_us;
    sigemptyset(&ignored_by_us);
    sigaddset(&ignored_by_us, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t pid;
    int error = posix_spawnp(&pid, argv[0], NULL, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    if (!error)
        return pid;
    complain("cannot start %s: %s", argv[0], strerror(error));
    exit(error == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

static void reap(watched_program *seen, pid_t pid)
{
    int status;
    struct rusage usage;
    if (wait4(pid, &status, 0, &usage) < 0)
        fail(STATUS_FAILED, "cannot wait for the command: %s", strerror(errno));
    seen->status = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);
    seen->cpu_ns = system_usage_ns(&usage);
    seen->waits = (double)usage.ru_nvcsw;
    seen->preemptions = (double)usage.ru_nivcsw;
}

watched_program watch_program(char *const *argv)
{
    static cores all;
    hwloc_const_cpuset_t allowed = cores_allowed();
    all.count = 0;
    for (int cpu = -1; all.count < MAX_CPUS && (cpu = hwloc_bitmap_next(allowed, cpu)) >= 0;)
        all.cpus[all.count++] = cpu;
    watched_program seen = {
        .threads = 1, .ready_ns = NAN, .cpus = fmin(all.count, cgroup_cpu_quota(THIS_PROCESS))};
    task *tasks = allocate(ID_LIMIT, sizeof *tasks);

    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals, mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL); /* if it came in ignored, no status could be collected */
    pthread_sigmask(SIG_BLOCK, &signals, &mask);

    double other_load_ns = conditions_other_load_ns(all.cpus, all.count);
    double start_s = system_seconds();
    pid_t pid = start_program(argv, &mask);
    poll_until_end(&seen, tasks, pid, &signals);
    seen.wall_ns = round((system_seconds() - start_s) * 1e9);
    poll_threads(&seen, tasks, pid);
    reap(&seen, pid);
    other_load_ns = conditions_other_load_ns(all.cpus, all.count) - other_load_ns;
    seen.other_load_ns = round(fmax(other_load_ns, 0));
    double busy_ns = seen.cpu_ns + seen.other_load_ns;
    seen.idle_ns = round(
        fmax(fmin(all.count * seen.wall_ns - busy_ns, seen.cpus * seen.wall_ns - seen.cpu_ns), 0));

    /* A Ctrl-C that ended the program was meant for it. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    free(tasks);
    return seen;
}
