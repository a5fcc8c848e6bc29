/* Times the article's figures for Windows, and prints them beside its claims. It stands alone:
 *
 *   x86_64-w64-mingw32-gcc -O2 claims.c -o claims.exe
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { SAMPLES = 15, SWITCHES = 200000, HAND_OFFS = 2000, TICKS = 4 };

static void require(bool done, const char *what)
{
    if (!done) {
        fprintf(stderr, "claims: cannot %s (error %lu)\n", what, GetLastError());
        exit(1);
    }
}

static double now_ns(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return 1e9 * (double)count.QuadPart / (double)frequency.QuadPart;
}

/* ---- Samples, in nanoseconds. The whole process is on one CPU. ---- */

static void WINAPI switch_back(void *fiber)
{
    for (;;)
        SwitchToFiber(fiber);
}

static double fiber_switch(void)
{
    void *own = ConvertThreadToFiber(NULL);
    void *other = own ? CreateFiber(0, switch_back, own) : NULL;
    require(other != NULL, "create a fiber");
    SwitchToFiber(other);
    double start = now_ns();
    for (int i = 0; i < SWITCHES / 2; i++)
        SwitchToFiber(other);
    double each = (now_ns() - start) / SWITCHES;
    DeleteFiber(other);
    ConvertFiberToThread();
    return each;
}

static HANDLE call, answer;

static DWORD WINAPI answer_calls(void *unused)
{
    (void)unused;
    for (int i = 0; i <= HAND_OFFS / 2; i++) {
        WaitForSingleObject(call, INFINITE);
        SetEvent(answer);
    }
    return 0;
}

static double thread_hand_off(void)
{
    HANDLE other = CreateThread(NULL, 0, answer_calls, NULL, 0, NULL);
    require(other != NULL, "start a thread");
    SignalObjectAndWait(call, answer, INFINITE, FALSE);
    double start = now_ns();
    for (int i = 0; i < HAND_OFFS / 2; i++)
        SignalObjectAndWait(call, answer, INFINITE, FALSE);
    double each = (now_ns() - start) / HAND_OFFS;
    WaitForSingleObject(other, INFINITE);
    CloseHandle(other);
    return each;
}

static void await_tick(void)
{
    for (DWORD before = GetTickCount(); GetTickCount() == before;)
        continue;
}

static double clock_tick(void)
{
    await_tick();
    double start = now_ns();
    for (int i = 0; i < TICKS; i++)
        await_tick();
    return (now_ns() - start) / TICKS;
}

/* ---- The table ---- */

static const struct figure {
    const char *name, *claim, *unit;
    double unit_ns;
    double (*sample)(void);
} figures[] = {
    {"fiber switch", "50 ns", "ns", 1, fiber_switch},
    {"thread hand-off", "a few us", "us", 1e3, thread_hand_off},
    {"clock tick", "about 16 ms", "ms", 1e6, clock_tick},
};

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

int main(void)
{
    DWORD_PTR allowed = 0;
    DWORD_PTR system = 0;
    require(GetProcessAffinityMask(GetCurrentProcess(), &allowed, &system) &&
                SetProcessAffinityMask(GetCurrentProcess(), allowed & (0 - allowed)),
            "keep to one CPU");
    call = CreateEventA(NULL, FALSE, FALSE, NULL);
    answer = CreateEventA(NULL, FALSE, FALSE, NULL);
    require(call && answer, "create an event");

    if (GetProcAddress(GetModuleHandleA("ntdll.dll"), "wine_get_version"))
        puts("This is Wine. The figures below say nothing about Windows.\n");
    printf("%-16s %-12s median and range of %d samples, on one CPU\n", "figure", "claim", SAMPLES);
    for (size_t i = 0; i < ARRAYSIZE(figures); i++) {
        const struct figure *f = &figures[i];
        double samples[SAMPLES];
        for (int taken = 0; taken < SAMPLES; taken++)
            samples[taken] = f->sample() / f->unit_ns;
        qsort(samples, SAMPLES, sizeof *samples, ascending);
        printf("%-16s %-12s %.1f %s (%.1f to %.1f)\n", f->name, f->claim, samples[SAMPLES / 2],
               f->unit, samples[0], samples[SAMPLES - 1]);
    }
    return 0;
}
