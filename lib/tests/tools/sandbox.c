/* Runs a command as if on an older kernel or in a strict sandbox.
 *
 *   weft-sandbox guard-regions|membarrier|affinity[,...] COMMAND...
 *
 * The seccomp filter that makes the calls fail covers only that command. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANY_ARGUMENT = -1, GUARD_INSTALL = 102 };

static const struct denial {
    const char *name;
    int call;
    int third_argument;
    int error;
} denials[] = {
    {"guard-regions", SYS_madvise, GUARD_INSTALL, EINVAL},
    {"guard-regions", SYS_process_madvise, ANY_ARGUMENT, EINVAL},
    {"membarrier", SYS_membarrier, ANY_ARGUMENT, EPERM},
    {"affinity", SYS_sched_getaffinity, ANY_ARGUMENT, EPERM},
    {"affinity", SYS_sched_setaffinity, ANY_ARGUMENT, EPERM},
};

static void deny(const struct denial *d)
{
    unsigned low_half = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0;
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, d->call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2]) + low_half),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, d->third_argument, 0,
                 d->third_argument != ANY_ARGUMENT),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | d->error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof code / sizeof code[0], code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
        perror("weft-sandbox: cannot install a seccomp filter");
        exit(77);
    }
    /* With nothing to act on, these calls would succeed or fail in another way. */
    if (syscall(d->call, 0, 0, d->third_argument == ANY_ARGUMENT ? 0 : d->third_argument, 0, 0) !=
            -1 ||
        errno != d->error) {
        fprintf(stderr, "weft-sandbox: the filter for %s has no effect\n", d->name);
        exit(1);
    }
}

static int deny_by_name(const char *name)
{
    int found = 0;
    for (size_t i = 0; i < sizeof denials / sizeof denials[0]; i++) {
        if (strcmp(name, denials[i].name) == 0) {
            deny(&denials[i]);
            found++;
        }
    }
    return found;
}

static int usage(void)
{
    fputs("Usage: weft-sandbox guard-regions|membarrier|affinity[,...] COMMAND...\n", stderr);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return usage();
    for (const char *name; (name = strsep(&argv[1], ","));)
        if (deny_by_name(name) == 0)
            return usage();
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 1;
}
