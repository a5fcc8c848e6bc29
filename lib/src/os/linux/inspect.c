#include "os/inspect.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/atomic.h"

/* A fully static program loads nothing, and its linker would warn of dlopen. */
#pragma weak dlopen

/* The kernel reports a bad address. Sandboxes allow a pipe, unlike process_vm_readv,
 * and the bare call keeps the sanitizers from judging the read. */
bool wf_peek(void *to, uintptr_t from, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    bool copied = syscall(SYS_write, ends[1], from, size) == (long)size &&
                  read(ends[0], to, size) == (ssize_t)size;
    close(ends[0]);
    close(ends[1]);
    return copied;
}

static int count_loads(struct dl_phdr_info *module, size_t size, void *loads)
{
    (void)size;
    *(uintptr_t *)loads = (uintptr_t)module->dlpi_adds;
    return 1;
}

void wf_find_cxx_libraries(void (*found)(void *(*get_globals)(void)))
{
    static const char *const names[] = {"libstdc++.so.6", "libc++abi.so.1", "libc++.so.1"};
    static uintptr_t searched_at;
    uintptr_t loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (!dlopen || loads == load_acquire(&searched_at))
        return;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
        void *(*get_globals)(void) = NULL;
        if (library)
            *(void **)&get_globals = dlsym(library, "__cxa_get_globals");
        if (get_globals)
            found(get_globals);
    }
    (void)dlerror(); /* the program's next look must not find our failures */
    store_release(&searched_at, loads);
}

void wf_keep_loaded(uintptr_t code)
{
    Dl_info module;
    if (dlopen && dladdr((void *)code, &module)) /* NOLINT(performance-no-int-to-ptr) */
        (void)dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
