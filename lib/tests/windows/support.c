#include "process.h"

#include "check.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <psapi.h>
#include <tlhelp32.h>

enum { ABORTED = 3 }; /* the exit code of abort */

static void CALLBACK bark(void *unused, BOOLEAN fired)
{
    (void)unused, (void)fired;
    check_failed(__FILE__, __LINE__, "still running after %u s", watchdog_seconds());
}

void arm_watchdog(void)
{
    static HANDLE timer;
    if (timer)
        DeleteTimerQueueTimer(NULL, timer, NULL);
    CreateTimerQueueTimer(&timer, NULL, bark, NULL, 1000 * watchdog_seconds(), 0, 0);
    SetErrorMode(SEM_NOGPFAULTERRORBOX); /* a crash is not to wait for a debugger */
}

long thread_id(void)
{
    return (long)GetCurrentThreadId();
}

static long first_thread;

__attribute__((constructor)) static void note_first_thread(void)
{
    first_thread = thread_id();
}

bool on_first_thread(void)
{
    return thread_id() == first_thread;
}

FILE *open_temporary(void)
{
    char folder[MAX_PATH];
    char path[MAX_PATH];
    bool named = GetTempPathA(MAX_PATH, folder) && GetTempFileNameA(folder, "wft", 0, path);
    return named ? fopen(path, "w+bD") : NULL;
}

FILE *open_unwritable(void)
{
    return fopen("NUL", "r");
}

size_t page_size(void)
{
    return 4096;
}

size_t mapped_bytes(void)
{
    size_t bytes = 0;
    MEMORY_BASIC_INFORMATION region;
    for (char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
        bytes += region.State == MEM_FREE ? 0 : region.RegionSize;
    return bytes;
}

size_t resident_bytes(void)
{
    PROCESS_MEMORY_COUNTERS counters;
    CHECK(GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters));
    return counters.WorkingSetSize;
}

static uint64_t ticks_of(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

/* Returns the number of threads, and the CPU time of all but the caller. */
static int look_at_threads(uint64_t *ticks)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    int count = 0;
    for (BOOL more = Thread32First(snapshot, &entry); more; more = Thread32Next(snapshot, &entry)) {
        if (entry.th32OwnerProcessID != GetCurrentProcessId())
            continue;
        count++;
        HANDLE thread = OpenThread(THREAD_QUERY_INFORMATION, FALSE, entry.th32ThreadID);
        FILETIME start, end, kernel, user;
        if (entry.th32ThreadID != GetCurrentThreadId() &&
            GetThreadTimes(thread, &start, &end, &kernel, &user))
            *ticks += ticks_of(kernel) + ticks_of(user);
        CloseHandle(thread);
    }
    CloseHandle(snapshot);
    return count;
}

int thread_count(void)
{
    return look_at_threads(&(uint64_t){0});
}

long await_other_threads_asleep(void)
{
    uint64_t before = 0;
    uint64_t after = 0;
    look_at_threads(&after);
    do {
        Sleep(20);
        before = after;
        after = 0;
        look_at_threads(&after);
    } while (after != before);
    return (long)(after / 10000);
}

/* ---- Children. A case runs as `PROGRAM --case NAME`, and its child as that and a number. ---- */

void *start_self(const char *name, int child, void *errors)
{
    char program[MAX_PATH];
    char line[MAX_PATH + 256];
    GetModuleFileNameA(NULL, program, sizeof program);
    snprintf(line, sizeof line, "\"%s\" --case %s %d", program, name, child);
    STARTUPINFOA start = {
        .cb = sizeof start,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
        .hStdError = errors ? errors : GetStdHandle(STD_ERROR_HANDLE),
    };
    PROCESS_INFORMATION process;
    fflush(NULL);
    if (!CreateProcessA(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &process))
        check_failed(__FILE__, __LINE__, "cannot start a child: error %lu", GetLastError());
    CloseHandle(process.hThread);
    return process.hProcess;
}

child_result run_in_child(void (*fn)(void *), void *arg)
{
    static int calls;
    if (++calls == strtol(__argv[3], NULL, 10)) {
        fn(arg);
        _exit(0);
    }
    HANDLE from, to;
    CHECK(CreatePipe(&from, &to, NULL, 1 << 16));
    SetHandleInformation(to, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    HANDLE child = start_self(__argv[2], calls, to);
    CloseHandle(to);
    WaitForSingleObject(child, INFINITE);
    DWORD code = 0;
    GetExitCodeProcess(child, &code);
    CloseHandle(child);

    int signal = code == ABORTED ? SIGABRT : code >> 30 == 3 ? SIGSEGV : 0;
    child_result result = {.exit_code = signal ? -1 : (int)code, .signal = signal};
    ReadFile(from, result.errors, sizeof result.errors - 1, &(DWORD){0}, NULL);
    CloseHandle(from);
    return result;
}
