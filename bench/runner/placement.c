#include "runner/placement.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <time.h>

struct cpu_mask mask_of_cpus(const int *cpus, size_t count)
{
    struct cpu_mask mask = {0};
    for (size_t i = 0; i < count; i++)
        CPU_SET_S(cpus[i], sizeof mask, mask.sets);
    return mask;
}

/* Empty if the thread has ended. */
static struct cpu_mask mask_of_thread(pid_t thread)
{
    struct cpu_mask mask = {0};
    sched_getaffinity(thread, sizeof mask, mask.sets);
    return mask;
}

struct cpu_mask mask_of_caller(void)
{
    return mask_of_thread(0);
}

bool bind_caller(const struct cpu_mask *mask)
{
    sched_setaffinity(0, sizeof *mask, mask->sets);
    struct cpu_mask bound = mask_of_caller();
    return CPU_EQUAL_S(sizeof bound, bound.sets, mask->sets);
}

void (*on_thread_arrival)(void);

void thread_arrived(void)
{
    if (on_thread_arrival)
        on_thread_arrival();
}

void pin_caller(const int *cpus, size_t index)
{
    thread_arrived();
    if (cpus) {
        struct cpu_mask mask = mask_of_cpus(&cpus[index], 1);
        bind_caller(&mask);
    }
}

pthread_t start_thread(void *(*fn)(void *), void *arg)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, TASK_STACK_BYTES);
    pthread_t thread;
    errno = pthread_create(&thread, &attributes, fn, arg);
    if (errno)
        err(1, "cannot start another thread (lower the width, or raise ulimit -u)");
    pthread_attr_destroy(&attributes);
    return thread;
}

void *needed(void *memory)
{
    if (!memory)
        errx(1, "out of memory");
    return memory;
}

/* 0 after the last one. */
static pid_t next_thread(DIR *threads)
{
    for (struct dirent *entry; threads && (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            return (pid_t)strtol(entry->d_name, NULL, 10);
    if (threads)
        closedir(threads);
    return 0;
}

struct survey survey_threads(const struct cpu_mask *mask)
{
    struct survey survey = {0};
    struct cpu_mask pinned = {0};
    DIR *threads = opendir("/proc/self/task");
    for (pid_t thread; (thread = next_thread(threads));) {
        struct cpu_mask own = mask_of_thread(thread);
        struct cpu_mask both;
        CPU_OR_S(sizeof both, both.sets, own.sets, mask->sets);
        survey.threads++;
        survey.strays += !CPU_EQUAL_S(sizeof both, both.sets, mask->sets);
        if (CPU_COUNT_S(sizeof own, own.sets) == 1)
            CPU_OR_S(sizeof own, pinned.sets, pinned.sets, own.sets);
    }
    survey.pinned_cpus = (size_t)CPU_COUNT_S(sizeof pinned, pinned.sets);
    return survey;
}

long long process_cpu_ns(void)
{
    /* The process's clock lags by up to a tick for each thread that is running.
     * Reading that thread's own clock, named as glibc names it, brings it up to date. */
    struct timespec time;
    DIR *threads = opendir("/proc/self/task");
    for (pid_t thread; (thread = next_thread(threads));)
        clock_gettime((clockid_t)(~(unsigned)thread << 3 | 6), &time);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}
