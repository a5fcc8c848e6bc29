#include "support/programs.h"

#include "build_info.h"
#include "support/fail.h"

#include <stdlib.h>
#include <string.h>

char *path_beside_program(const char *relative)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return NULL;
    char *path = format_text("%.*s/%s", (int)(strrchr(self, '/') - self), self, relative);
    char *found = realpath(path, NULL);
    free(path);
    free(self);
    return found;
}

char *program_path(const char *in_build_tree)
{
    char *path = path_beside_program(in_build_tree);
    if (!path) {
        char *installed = format_text("%s/%s", LIBEXEC_FROM_BIN, basename(in_build_tree));
        path = path_beside_program(installed);
        free(installed);
    }
    return path;
}
