/* A thread's value, in a library that may be part of a plugin.
 *
 * The thread holds the plugin loaded, since the value's destructor is in it. That destructor
 * cannot let go, as it would return into nothing. It leaves that to a second key, whose
 * destructor is dlclose itself. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "base/atomic.h"
#include "os/linux/linux.h"

/* Before glibc 2.34 these are in a library of their own, and without that nothing is a plugin. */
#pragma weak dlopen
#pragma weak dlclose

static _Thread_local struct {
    void *value;
    void (*destroy)(void *);
    void *module;
} own;

static pthread_key_t value_key, module_key;
static bool has_keys, unloading;

/* Stops at the file that holds this code, and names it if it can be unloaded. */
static int find_own_file(struct dl_phdr_info *file, size_t size, void *name)
{
    (void)size;
    bool is_own = false;
    bool stays = !*file->dlpi_name; /* the program itself */
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        uintptr_t begin = file->dlpi_addr + segment->p_vaddr;
        is_own |= segment->p_type == PT_LOAD && (uintptr_t)&has_keys - begin < segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (void *)begin; entry->d_tag != DT_NULL; entry++)
                stays |= entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NODELETE);
    }
    if (is_own && !stays)
        *(const char **)name = file->dlpi_name;
    return is_own;
}

/* dlopen waits while any library is being loaded, so it is called only where it is needed. */
void *wf_module_hold(void)
{
    int saved_errno = errno;
    const char *name = NULL;
    dl_iterate_phdr(find_own_file, &name);
    void *module = name && dlopen ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    errno = saved_errno;
    return module;
}

static void at_thread_exit(void *value)
{
    own.value = NULL;
    own.destroy(value);
    (void)pthread_setspecific(module_key, own.module);
}

static void create_keys(void)
{
    if (pthread_key_create(&value_key, at_thread_exit) != 0)
        return;
    void (*release)(void) = (void (*)(void))dlclose; /* its result is ignored */
    store_release(&has_keys, pthread_key_create(&module_key, (void (*)(void *))release) == 0);
    if (!has_keys)
        pthread_key_delete(value_key);
}

/* A process has few keys, and may load the plugin again and again. This also runs at exit. */
__attribute__((destructor)) static void delete_keys(void)
{
    store_release(&unloading, true);
    if (load_acquire(&has_keys)) {
        pthread_key_delete(value_key);
        pthread_key_delete(module_key);
    }
}

void *wf_thread_value(void)
{
    return own.value;
}

bool wf_thread_set_value(void *value, void (*destroy)(void *))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!load_acquire(&unloading)) {
        pthread_once(&once, create_keys);
        if (!has_keys || pthread_setspecific(value_key, value) != 0)
            return false;
        if (!own.module)
            own.module = wf_module_hold();
        (void)pthread_setspecific(module_key, NULL); /* in case the thread is ending */
    }
    own.value = value;
    own.destroy = destroy;
    return true;
}
