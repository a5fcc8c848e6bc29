#include "os/inspect.h"
#include "os/windows/win32.h"

int wf_process_id(void)
{
    return (int)GetCurrentProcessId();
}

/* A process here never forks. */
bool wf_on_fork(void (*in_child)(void))
{
    (void)in_child;
    return true;
}

/* A program with windows often has no standard error, so a debugger is told too. */
void wf_write_error(const char *text, size_t length)
{
    WriteFile(GetStdHandle(STD_ERROR_HANDLE), text, (DWORD)length, &(DWORD){0}, NULL);
    if (IsDebuggerPresent())
        OutputDebugStringA(text);
}

bool wf_peek(void *to, uintptr_t from, size_t size)
{
    return ReadProcessMemory(GetCurrentProcess(), (const void *)from, to, size, NULL);
}

/* Any C++ file of the same module that includes weft.h sets it. */
__attribute__((selectany)) void *(*weft_linked_cxx_)(void) = NULL;

void wf_find_cxx_libraries(void (*found)(void *(*get_globals)(void)))
{
    if (weft_linked_cxx_)
        found(weft_linked_cxx_);
    static const wchar_t *const names[] = {L"libstdc++-6.dll", L"libc++.dll"};
    for (size_t i = 0; i < ARRAYSIZE(names); i++) {
        void (*get_globals)(void) = find_function(names[i], "__cxa_get_globals");
        if (get_globals)
            found((void *(*)(void))get_globals);
    }
}

void wf_keep_loaded(uintptr_t code)
{
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const wchar_t *)code, &(HMODULE){NULL});
}
