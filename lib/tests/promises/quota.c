/* The cgroup quota, read from made-up /proc and /sys folders. */
#include "case.h"

#include "os/linux/quota.h"

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/weft-quota-XXXXXX";

/* The library's view of /proc/self is the test's folder (ld --wrap). */
FILE *__real_fopen64(const char *path, const char *mode);
FILE *__wrap_fopen64(const char *path, const char *mode);
FILE *__wrap_fopen64(const char *path, const char *mode)
{
    const char prefix[] = "/proc/self/";
    bool redirect = strncmp(path, prefix, strlen(prefix)) == 0;
    return __real_fopen64(redirect ? path + strlen(prefix) : path, mode);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    CHECK_OK(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

/* Each @ in `text` stands for the folder. */
static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        CHECK(mkdir(path, 0700) == 0 || errno == EEXIST);
    }
    FILE *file = fopen(path, "w");
    CHECK(file != NULL);
    for (; *text; text++)
        if (*text == '@')
            fputs(folder, file);
        else
            fputc(*text, file);
    CHECK_OK(fclose(file));
}

static void enter_folder(const char *cgroup, const char *mountinfo)
{
    CHECK(mkdtemp(folder) != NULL);
    CHECK_OK(chdir(folder));
    put("cgroup", cgroup);
    put("mountinfo", mountinfo);
}

#define CHECK_QUOTA(cpus) CHECK_EQ(wf_cpu_quota(folder) * 1000, (cpus)*1000)
#define V2_MOUNT "30 22 0:26 / @/v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

ONE_CASE(quota, of_threads_is_what_the_fullest_group_has_left)
{
    enter_folder("0::/a/b\n", V2_MOUNT);
    put("v2/a/b/pids.max", "max\n");
    put("v2/a/b/pids.current", "7\n");
    CHECK(wf_tasks_left(folder) == SIZE_MAX);
    put("v2/a/b/pids.max", "100\n");
    CHECK_EQ(wf_tasks_left(folder), 93);
    put("v2/a/pids.max", "500\n");
    put("v2/a/pids.current", "480\n");
    CHECK_EQ(wf_tasks_left(folder), 20);
    remove_folder();
}

ONE_CASE(quota, is_the_tightest_of_a_v2_group_and_its_ancestors)
{
    enter_folder("0::/a/b\n", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" V2_MOUNT);
    CHECK_QUOTA(0);
    put("v2/a/b/cpu.max", "max 100000\n");
    CHECK_QUOTA(0);
    put("v2/a/cpu.max", "400000 100000\n");
    CHECK_QUOTA(4);
    put("v2/a/b/cpu.max", "125000 50000\n");
    CHECK_QUOTA(2.5);
    put("v2/cpu.max", "50000 100000\n");
    put("v2/a/other/cpu.max", "1000 100000\n");
    put("cpu.max", "1000 100000\n");
    CHECK_QUOTA(0.5);
    remove_folder();
}

ONE_CASE(quota, comes_from_the_v1_cpu_controller_on_a_hybrid_system)
{
    enter_folder("0::/job\n5:cpuset:/wrong\n4:cpu,cpuacct:/job\n1:name=systemd:/wrong\n",
                 V2_MOUNT "31 22 0:27 / @/cpuset rw - cgroup cgroup rw,cpuset\n"
                          "32 22 0:28 / @/cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
    put("cpuset/job/cpu.cfs_quota_us", "1000\n");
    put("cpuset/job/cpu.cfs_period_us", "100000\n");
    put("cpu/job/cpu.cfs_quota_us", "-1\n");
    put("cpu/job/cpu.cfs_period_us", "100000\n");
    CHECK_QUOTA(0);
    put("cpu/job/cpu.cfs_quota_us", "150000\n");
    CHECK_QUOTA(1.5);
    remove_folder();
}

ONE_CASE(quota, is_found_where_a_container_mounts_only_its_own_group)
{
    enter_folder("0::/pods/my pod/a:b\n",
                 "29 22 0:26 /pods/my @/wrong rw - cgroup2 cgroup2 rw\n"
                 "30 22 0:26 /pods/my\\040pod @/with\\040space rw - cgroup2 cgroup2 rw\n");
    put("wrong/cpu.max", "1000 100000\n");
    put("with space/cpu.max", "300000 100000\n");
    CHECK_QUOTA(3);
    put("with space/a:b/cpu.max", "200000 100000");
    CHECK_QUOTA(2);
    remove_folder();
}

ONE_CASE(quota, is_none_when_the_files_are_missing_or_damaged)
{
    const char *const damaged[] = {
        "",      "\n",      "nonsense",  "0:", "0::", " - ", "a b - cgroup2",
        "50000", "50000 0", "-5 100000", "\\0"};
    const char *const files[] = {"cgroup", "mountinfo", "v2/a/cpu.max"};
    enter_folder("", "");
    for (size_t i = 0; i < COUNT_OF(damaged) * COUNT_OF(files); i++) {
        put("cgroup", "0::/a\n");
        put("mountinfo", V2_MOUNT);
        put("v2/a/cpu.max", "100000 100000\n");
        CHECK_QUOTA(1);
        put(files[i % COUNT_OF(files)], damaged[i / COUNT_OF(files)]);
        CHECK_QUOTA(0);
    }
    remove_folder();
    CHECK_QUOTA(0);
}

ONE_CASE(quota, caps_the_default_worker_count_rounded_up)
{
    enter_folder("0::/\n", V2_MOUNT);
    int cores = default_worker_count();
    put("v2/cpu.max", "1000 100000\n");
    CHECK_EQ(default_worker_count(), 1);
    put("v2/cpu.max", "100000 100000\n");
    CHECK_EQ(default_worker_count(), 1);
    put("v2/cpu.max", "150000 100000\n");
    CHECK_EQ(default_worker_count(), cores < 2 ? cores : 2);
    put("v2/cpu.max", "900000000 100000\n");
    CHECK_EQ(default_worker_count(), cores);
    remove_folder();
}
