/* Processor groups, on a made-up machine: two packages, each a group of 32 cores with two CPUs.
 * The static library reaches the system through the pointers that are defined here. */
#include "check.h"

#include <stdio.h>
#include <string.h>
#include <weft.h>
#include <windows.h>

enum { GROUPS = 2, CORES = 32 };

static WORD WINAPI count_groups(void)
{
    return GROUPS;
}

static DWORD WINAPI count_cpus(WORD group)
{
    return (group == ALL_PROCESSOR_GROUPS ? GROUPS : 1) * 2 * CORES;
}

static BOOL WINAPI get_masks(HANDLE process, DWORD_PTR *own, DWORD_PTR *system)
{
    (void)process;
    *own = *system = ~(DWORD_PTR)0;
    return TRUE;
}

static BOOL WINAPI describe(LOGICAL_PROCESSOR_RELATIONSHIP wanted,
                            SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *out, DWORD *size)
{
    (void)wanted;
    *size = GROUPS * (CORES + 1) * sizeof *out;
    for (WORD group = 0; out && group < GROUPS; group++)
        for (int core = 0; core <= CORES; core++, out++) {
            memset(out, 0, sizeof *out);
            out->Relationship = core < CORES ? RelationProcessorCore : RelationProcessorPackage;
            out->Size = sizeof *out;
            out->Processor.GroupCount = 1;
            out->Processor.GroupMask[0].Group = group;
            out->Processor.GroupMask[0].Mask = core < CORES ? 3ULL << 2 * core : ~0ULL;
        }
    return out != NULL;
}

/* Only the creating thread binds any. */
static int sent_to[GROUPS];
static KAFFINITY bound[GROUPS];

static BOOL WINAPI bind_thread(HANDLE thread, const GROUP_AFFINITY *to, GROUP_AFFINITY *before)
{
    if (before)
        *before = (GROUP_AFFINITY){.Mask = ~0ULL};
    if (thread != GetCurrentThread() && to->Mask == ~0ULL)
        sent_to[to->Group]++;
    else if (thread != GetCurrentThread())
        bound[to->Group] |= to->Mask;
    return TRUE;
}

WORD(WINAPI *__imp_GetActiveProcessorGroupCount)(void) = count_groups;
__typeof__(count_cpus) *__imp_GetActiveProcessorCount = count_cpus;
__typeof__(get_masks) *__imp_GetProcessAffinityMask = get_masks;
__typeof__(describe) *__imp_GetLogicalProcessorInformationEx = describe;
__typeof__(bind_thread) *__imp_SetThreadGroupAffinity = bind_thread;

static void count_workers(void *count)
{
    *(int *)count = weft_worker_count();
}

static void run(bool pin)
{
    int count = 0;
    weft_scheduler *scheduler = NULL;
    CHECK_OK(weft_create(&scheduler, &(weft_config){.pin = pin}));
    CHECK_OK(weft_run(scheduler, count_workers, &count));
    weft_destroy(scheduler);
    CHECK_EQ(count, GROUPS * CORES);
}

int main(void)
{
    run(false);
    for (int group = 0; group < GROUPS; group++)
        CHECK(sent_to[group] >= CORES && sent_to[group] <= CORES + 1 && bound[group] == 0);
    run(true);
    for (int group = 0; group < GROUPS; group++)
        CHECK(bound[group] == 0x5555555555555555);
    puts("each core has a worker");
    return 0;
}
