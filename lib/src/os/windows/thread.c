#include <errno.h>
#include <process.h>
#include <stdlib.h>

#include "base/atomic.h"
#include "os/inspect.h"
#include "os/windows/win32.h"

static unsigned WINAPI begin(void *self)
{
    const struct wf_thread *thread = self;
    thread->fn(thread->arg);
    return 0;
}

/* Since Windows 10, version 1607. */
static void set_name(HANDLE thread, const char *name)
{
    typedef HRESULT WINAPI describe_fn(HANDLE, const wchar_t *);
    describe_fn *describe = (describe_fn *)find_function(L"kernelbase.dll", "SetThreadDescription");
    wchar_t wide[16];
    if (describe && MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, ARRAYSIZE(wide)))
        describe(thread, wide);
}

int wf_thread_start(struct wf_thread **out, const char *name, void (*fn)(void *), void *arg)
{
    struct wf_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return -ENOMEM;
    *thread = (struct wf_thread){.fn = fn, .arg = arg};
    unsigned flags = CREATE_SUSPENDED | STACK_SIZE_PARAM_IS_A_RESERVATION;
    thread->handle = (HANDLE)_beginthreadex(NULL, THREAD_STACK_SIZE, begin, thread, flags, NULL);
    if (!thread->handle) {
        free(thread);
        return -EAGAIN;
    }
    set_name(thread->handle, name);
    SetThreadPriority(thread->handle, GetThreadPriority(GetCurrentThread()));
    wf_group_enter(thread);
    *out = thread;
    ResumeThread(thread->handle);
    return 0;
}

void wf_thread_join(struct wf_thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
    wf_group_leave(thread);
    free(thread);
}

void wf_thread_be_prompt(void)
{
    int priority = GetThreadPriority(GetCurrentThread());
    if (priority >= THREAD_PRIORITY_LOWEST && priority < THREAD_PRIORITY_HIGHEST)
        SetThreadPriority(GetCurrentThread(), priority + 1);
}

size_t wf_threads_left(void)
{
    return SIZE_MAX;
}

size_t wf_address_space_left(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullAvailVirtual : SIZE_MAX;
}

/* The address of the thread's environment block. A compiler takes NtCurrentTeb for a constant. */
uintptr_t wf_thread_id(void)
{
    uintptr_t block;
    __asm__ volatile("mov %%gs:0x30, %0" : "=r"(block));
    return block;
}

int *wf_errno_location(void)
{
    return _errno();
}

/* ---- The thread's value. Only fiber-local storage has destructors. ---- */

static DWORD value_index = FLS_OUT_OF_INDEXES;
static void (*destroy_value)(void *);

static void WINAPI at_thread_exit(void *value)
{
    load_relaxed (&destroy_value)(value);
}

void *wf_thread_value(void)
{
    DWORD index = load_acquire(&value_index);
    return index == FLS_OUT_OF_INDEXES ? NULL : FlsGetValue(index);
}

bool wf_thread_set_value(void *value, void (*destroy)(void *))
{
    store_relaxed(&destroy_value, destroy);
    if (load_acquire(&value_index) == FLS_OUT_OF_INDEXES) {
        wf_keep_loaded((uintptr_t)at_thread_exit);
        DWORD index = FlsAlloc(at_thread_exit);
        if (!compare_and_swap(&value_index, FLS_OUT_OF_INDEXES, index))
            FlsFree(index);
    }
    return FlsSetValue(load_acquire(&value_index), value);
}
