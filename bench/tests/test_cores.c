#include "support/cgroup.h"
#include "support/cores.h"
#include "support/fail.h"
#include "support/units.h"

#include <criterion/criterion.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static hwloc_topology_t topology;

static void unload(void)
{
    if (topology)
        hwloc_topology_destroy(topology);
}

TestSuite(cores, .fini = unload, .timeout = 120);

static void load(const char *description)
{
    cr_assert_eq(hwloc_topology_init(&topology), 0);
    cr_assert_eq(hwloc_topology_set_synthetic(topology, description), 0);
    cr_assert_eq(hwloc_topology_load(topology), 0);
}

static void add_kind(const char *cpus, int rank)
{
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(set, cpus);
    cr_assert_eq(hwloc_cpukinds_register(topology, set, rank, 0, NULL, 0), 0);
    hwloc_bitmap_free(set);
}

static void assert_choice(const char *mask, double quota, const char *expected)
{
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(allowed, mask);
    cores chosen;
    cores_choose(&chosen, topology, allowed, quota);
    char *got = format_text("%s", "");
    for (int i = 0; i < chosen.count; i++)
        append_text(&got, i ? " " : "", show_exact(chosen.cpus[i]).text);
    cr_assert_str_eq(got, expected);
    free(got);
    hwloc_bitmap_free(allowed);
}

Test(cores, one_thread_of_each_core_inside_the_mask)
{
    load("pack:1 core:4 pu:2");
    assert_choice("0-7", NAN, "0 2 4 6");
    assert_choice("1-3,7", NAN, "1 2 7");
    assert_choice("4,5", NAN, "4");
}

Test(cores, the_quota_is_rounded_down_but_leaves_one)
{
    load("pack:1 core:4 pu:2");
    assert_choice("0-7", 2.9, "0 2");
    assert_choice("0-7", 0.5, "0");
    assert_choice("0-7", 64, "0 2 4 6");
}

Test(cores, one_socket_fills_before_the_next_however_they_are_numbered)
{
    load("pack:2 core:2 pu:2(indexes=0,4,2,6,1,5,3,7)");
    assert_choice("0-7", NAN, "0 2 1 3");
}

Test(cores, the_fastest_kind_that_the_mask_has)
{
    load("pack:1 core:8 pu:1");
    add_kind("0-5", 0);
    add_kind("6-7", 1);
    assert_choice("0-7", NAN, "6 7");
    assert_choice("0-2", NAN, "0 1 2");
}

Test(cores, the_most_numerous_kind_if_they_are_not_ranked)
{
    load("pack:1 core:8 pu:1");
    add_kind("0-4", -1);
    add_kind("5-7", -1);
    assert_choice("0-7", NAN, "0 1 2 3 4");
}

static void add_described_kind(const char *cpus, int mhz, int capacity, const char *type)
{
    shown texts[] = {show_exact(mhz), show_exact(capacity)};
    struct hwloc_info_s infos[] = {{"FrequencyMaxMHz", texts[0].text},
                                   {"LinuxCapacity", texts[1].text},
                                   {"CoreType", (char *)type}};
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(set, cpus);
    cr_assert_eq(hwloc_cpukinds_register(topology, set, capacity + mhz, type ? 3 : 2, infos, 0), 0);
    hwloc_bitmap_free(set);
}

Test(cores, cores_that_differ_by_boost_are_one_kind)
{
    load("pack:1 core:8 pu:1");
    for (int cpu = 0; cpu < 8; cpu++)
        add_described_kind(show_exact(cpu).text, 5350 + 160 * cpu, 1024, NULL);
    assert_choice("0-7", NAN, "0 1 2 3 4 5 6 7");
    assert_choice("0,7", NAN, "0 7");
}

/* The figures of a DGX GB10. */
Test(cores, binned_big_cores_are_one_kind_and_the_little_ones_are_named)
{
    load("pack:1 core:20 pu:1");
    add_described_kind("0-4", 2808, 718, NULL);
    add_described_kind("10-14", 2808, 731, NULL);
    add_described_kind("5-9", 3900, 997, NULL);
    add_described_kind("15-18", 3900, 1017, NULL);
    add_described_kind("19", 3900, 1024, NULL);
    assert_choice("0-19", NAN, "5 6 7 8 9 15 16 17 18 19");
    cores chosen;
    cores_choose(&chosen, topology, hwloc_topology_get_topology_cpuset(topology), NAN);
    cr_assert_str_eq(chosen.left_out, "0-4,10-14");
}

Test(cores, core_types_stay_apart_at_like_frequencies)
{
    load("pack:1 core:4 pu:1");
    add_described_kind("0-1", 4000, 1024, "IntelCore");
    add_described_kind("2-3", 3900, 1024, "IntelAtom");
    assert_choice("0-3", NAN, "0 1");
}

Test(cores, a_binding_takes_effect_and_is_undone)
{
    cpu_set_t before;
    cpu_set_t now;
    cr_assert_eq(sched_getaffinity(0, sizeof before, &before), 0);
    int last = hwloc_bitmap_last(cores_allowed());
    cr_assert(cores_bind(&last, 1));
    cr_assert_eq(sched_getcpu(), last);
    cr_assert_not(cores_bind((int[]){last, 60000}, 2));
    cores_unbind();
    cr_assert_eq(sched_getaffinity(0, sizeof now, &now), 0);
    cr_assert(CPU_EQUAL(&before, &now));
}

static char *write_in(const char *folder, const char *name, const char *text)
{
    char *path = format_text("%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

Test(cores, the_cgroup_gives_throttling_and_limits)
{
    char folder[] = P_tmpdir "/weft-test-XXXXXX";
    cr_assert(mkdtemp(folder));
    cr_assert(isnan(cgroup_throttled_ns(folder)) && isnan(cgroup_cpu_quota(folder)));
    char *mount = format_text("1 1 0:1 / %s rw - cgroup2 cgroup2 rw\n", folder);
    char *files[] = {write_in(folder, "cgroup", "0::/\n"), write_in(folder, "mountinfo", mount),
                     write_in(folder, "cpu.stat", "nr_throttled 3\nthrottled_usec 250\n"),
                     write_in(folder, "memory.max", "4096\n")};
    cr_expect_eq(cgroup_throttled_ns(folder), 250000);
    cr_expect_eq(cgroup_memory_limit(folder), 4096);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        unlink(files[i]);
        free(files[i]);
    }
    rmdir(folder);
    free(mount);
}
