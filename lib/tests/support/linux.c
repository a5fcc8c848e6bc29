#include "process.h"

#include "check.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void arm_watchdog(void)
{
    alarm(watchdog_seconds());
}

/* Without stdio, so that looking at the heap does not change it. */
static bool read_text(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static long number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    if (!at)
        check_failed(__FILE__, __LINE__, "/proc has no field %s", label);
    return strtol(at + strlen(label), NULL, 10);
}

static long proc_number(const char *path, const char *label)
{
    char text[8192];
    if (!read_text(path, text, sizeof text))
        check_failed(__FILE__, __LINE__, "cannot read %s", path);
    return number_after(text, label);
}

size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t mapped_bytes(void)
{
    return (size_t)proc_number("/proc/self/status", "VmSize:") << 10;
}

size_t resident_bytes(void)
{
    return (size_t)proc_number("/proc/self/status", "VmRSS:") << 10;
}

#ifdef __GLIBC__
size_t heap_bytes(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}
#endif

long thread_id(void)
{
    return gettid();
}

bool on_first_thread(void)
{
    return gettid() == getpid();
}

FILE *open_temporary(void)
{
    return tmpfile();
}

FILE *open_unwritable(void)
{
    return fopen("/dev/full", "w");
}

int thread_count(void)
{
    return (int)proc_number("/proc/self/status", "Threads:");
}

long max_map_count(void)
{
    return proc_number("/proc/sys/vm/max_map_count", "");
}

/* The next numbered entry of a folder in /proc, or -1. */
static long next_number(DIR *folder)
{
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            return strtol(entry->d_name, NULL, 10);
    return -1;
}

static DIR *open_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        check_failed(__FILE__, __LINE__, "cannot list %s", path);
    return folder;
}

int open_file_count(void)
{
    DIR *folder = open_folder("/proc/self/fd");
    int count = 0;
    while (next_number(folder) >= 0)
        count++;
    closedir(folder);
    return count;
}

bool have_guard_regions(void)
{
    enum { GUARD_INSTALL = 102 };
    void *page = mmap(NULL, page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    bool have = madvise(page, page_size(), GUARD_INSTALL) == 0;
    munmap(page, page_size());
    return have;
}

/* -1 if one of them is awake. */
static long switches_of_sleeping_threads(void)
{
    DIR *folder = open_folder("/proc/self/task");
    long switches = 0;
    for (long thread; switches >= 0 && (thread = next_number(folder)) >= 0;) {
        char path[64];
        char status[8192];
        snprintf(path, sizeof path, "/proc/self/task/%ld/status", thread);
        if (thread == gettid() || !read_text(path, status, sizeof status))
            continue;
        if (strstr(status, "State:\tS"))
            switches += number_after(status, "\nvoluntary_ctxt_switches:") +
                        number_after(status, "\nnonvoluntary_ctxt_switches:");
        else
            switches = -1;
    }
    closedir(folder);
    return switches;
}

long await_other_threads_asleep(void)
{
    long switches;
    while ((switches = switches_of_sleeping_threads()) < 0)
        usleep(200);
    return switches;
}

child_result run_in_child(void (*fn)(void *), void *arg)
{
    int log = memfd_create("stderr", 0);
    fflush(NULL);
    pid_t child = log < 0 ? -1 : fork();
    if (child < 0)
        check_failed(__FILE__, __LINE__, "cannot start a child: %m");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(log, STDERR_FILENO);
        arm_watchdog();
        fn(arg);
        _exit(0);
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child)
        check_failed(__FILE__, __LINE__, "cannot wait for a child: %m");
    child_result result = {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                           .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    if (pread(log, result.errors, sizeof result.errors - 1, 0) < 0)
        check_failed(__FILE__, __LINE__, "cannot read a child's messages: %m");
    close(log);
    return result;
}
