/* What the files of this folder share. They need Windows 8 or later. */
#ifndef WEFT_WIN32_H
#define WEFT_WIN32_H

#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0602
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "os/cpus.h"

struct wf_thread {
    HANDLE handle;
    void (*fn)(void *);
    void *arg;
    int group; /* that it was sent to, or -1 */
};

/* Before Windows 11 a new thread stays in one processor group. This sends it to the group with
 * the fewest of our threads for its size, and the second call takes it off that count. */
void wf_group_enter(struct wf_thread *thread);
void wf_group_leave(const struct wf_thread *thread);

/* NULL if the module is not loaded, or has no such function. */
static inline void (*find_function(const wchar_t *module, const char *name))(void)
{
    HMODULE loaded = GetModuleHandleW(module);
    return loaded ? (void (*)(void))GetProcAddress(loaded, name) : NULL;
}

#endif
