/* Loads, uses and closes plugin.c on threads that then end, more often than a process has keys.
 *
 *   weft-plugin-host PLUGIN [unloads]
 */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>

#include "check.h"

static void *use_plugin(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK_THAT(plugin, "%s", dlerror());
    int (*use_weft)(void) = (int (*)(void))dlsym(plugin, "use_weft");
    CHECK_EQ(use_weft(), 3);
    CHECK_OK(dlclose(plugin));
    return NULL;
}

int main(int argc, char **argv)
{
    for (int round = 0; round < PTHREAD_KEYS_MAX / 2 + 10; round++) {
        pthread_t thread;
        CHECK_OK(pthread_create(&thread, NULL, use_plugin, argv[1]));
        CHECK_OK(pthread_join(thread, NULL));
        CHECK(argc == 2 || !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
    }
    return 0;
}
