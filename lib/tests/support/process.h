/* What the kernel and the tools say about this process, and children that may die. */
#ifndef WEFT_TESTS_PROCESS_H
#define WEFT_TESTS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef _WIN32
#define ON_WINDOWS 1
#else
#define ON_WINDOWS 0
#endif

#ifdef __has_feature
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#define UNDER_ASAN 1
#else
#define UNDER_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || HAS_FEATURE(thread_sanitizer)
#define UNDER_TSAN 1
#else
#define UNDER_TSAN 0
#endif

/* Whether WEFT_TEST_EMULATOR is set, as it is to "valgrind", "qemu" or "wine" under those. */
bool emulated(void);
bool under_valgrind(void);
/* Emulated or sanitized: slow, and with memory and signals that are the tool's. */
bool instrumented(void);
/* `count`, or a twentieth of it when instrumented. */
int scaled(int count);

/* Ends this process (with SIGALRM) if it still runs after WEFT_TEST_TIMEOUT seconds (120). */
void arm_watchdog(void);
unsigned watchdog_seconds(void);

long thread_id(void);
bool on_first_thread(void);

FILE *open_temporary(void);
/* Closes such a file, and returns what was written to it, for the caller to free. */
char *read_back(FILE *file);
/* A file on which writing fails. */
FILE *open_unwritable(void);

size_t page_size(void);
size_t mapped_bytes(void);
/* Resident anonymous and file pages; page tables are not among them. */
size_t resident_bytes(void);
int thread_count(void);

/* These are for Linux alone. */
/* Bytes that glibc's malloc has handed out. */
size_t heap_bytes(void);
int open_file_count(void);
/* Whether madvise can guard pages without splitting a mapping (Linux 6.13). */
bool have_guard_regions(void);
long max_map_count(void);

/* Returns once all other threads sleep in the kernel, with the sum of their context switches.
 * Windows tells neither, and there it waits until they have used no time for a while. */
long await_other_threads_asleep(void);

typedef struct child_result {
    int exit_code; /* -1 if a signal ended it */
    int signal;    /* 0 if it exited */
    char errors[1536];
} child_result;

/* Calls `fn` in a forked child, which then exits with 0, and keeps the start of its stderr.
 * On Windows the child is a new process, which gets there by running the case again. */
child_result run_in_child(void (*fn)(void *), void *arg);
void check_child_succeeds(void (*fn)(void *), void *arg);

/* For Windows alone. Starts this program on one case, or on its nth child, and returns the
 * process's handle. `errors` is a handle for its stderr, or NULL. */
void *start_self(const char *name, int child, void *errors);

#endif
