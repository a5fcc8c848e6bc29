#include "measure/machine.h"

#include "build_info.h"
#include "measure/catalog.h"
#include "measure/conditions.h"
#include "results/results.h"
#include "support/cgroup.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/programs.h"
#include "support/system.h"

#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define CPU_FOLDER "/sys/devices/system/cpu"

static json_t *text_or_null(const char *text)
{
    json_t *value = text && *text ? json_string(text) : NULL;
    return value ? value : json_null();
}

static json_t *line_or_null(const char *path, const char *prefix)
{
    char *line = system_line(path, prefix);
    char *start = line ? line + strspn(line, "\"") : NULL;
    json_t *value = text_or_null(strsep(&start, "\""));
    free(line);
    return value;
}

static json_t *describe_cpu(const struct utsname *names)
{
    /* On Arm the kernel gives numbers in place of a name. */
    json_t *model = line_or_null("/proc/cpuinfo", "model name");
    char *maker = system_line("/proc/cpuinfo", "CPU implementer");
    char *design = system_line("/proc/cpuinfo", "CPU part");
    if (json_is_null(model) && maker && design)
        model = json_sprintf("implementer %s, part %s", maker, design);
    free(maker);
    free(design);
    return json_pack("{so ss so so so}", "model", model, "architecture", names->machine, "family",
                     line_or_null("/proc/cpuinfo", "cpu family"), "model_number",
                     line_or_null("/proc/cpuinfo", "model\t"), "microcode",
                     line_or_null("/proc/cpuinfo", "microcode"));
}

static int count_core_kinds(hwloc_topology_t topology)
{
    hwloc_cpuset_t left = hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(topology));
    hwloc_cpuset_t kind = hwloc_bitmap_alloc();
    int count = 0;
    for (; !hwloc_bitmap_iszero(left); count++) {
        hwloc_bitmap_copy(kind, left);
        cores_keep_one_kind(topology, kind);
        hwloc_bitmap_andnot(left, left, kind);
    }
    hwloc_bitmap_free(left);
    hwloc_bitmap_free(kind);
    return count;
}

static json_t *describe_topology(const cores *c)
{
    static const struct {
        const char *key;
        hwloc_obj_type_t type;
    } levels[] = {
        {"packages", HWLOC_OBJ_PACKAGE},  {"numa_nodes", HWLOC_OBJ_NUMANODE},
        {"cores", HWLOC_OBJ_CORE},        {"threads", HWLOC_OBJ_PU},
        {"l1d_bytes", HWLOC_OBJ_L1CACHE}, {"l2_bytes", HWLOC_OBJ_L2CACHE},
        {"l3_bytes", HWLOC_OBJ_L3CACHE},
    };
    hwloc_topology_t topology = cores_topology();
    hwloc_obj_t first = hwloc_get_pu_obj_by_os_index(topology, (unsigned)c->cpus[0]);
    json_t *out = json_object();
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        double value = hwloc_get_nbobjs_by_type(topology, levels[i].type);
        if (hwloc_obj_type_is_cache(levels[i].type)) {
            hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(topology, levels[i].type, first);
            value = cache ? (double)cache->attr->cache.size : 0;
        }
        field_set_number(out, levels[i].key, value > 0 ? value : NAN);
    }
    field_set_number(out, "core_kinds", count_core_kinds(topology));
    /* To the GiB, since the exact figure changes from boot to boot. */
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    field_set_number(out, "memory_bytes", ceil(memory / 0x1p30) * 0x1p30);
    return out;
}

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static json_t *describe_hypervisor(void)
{
    unsigned unused;
    unsigned features;
    unsigned name[4] = {0};
    __cpuid(1, unused, name[0], features, name[2]);
    if (!(features >> 31))
        return json_string("none");
    __cpuid(0x40000000, unused, name[0], name[1], name[2]);
    (void)unused;
    return text_or_null(strcmp((const char *)name, "KVMKVMKVM") == 0 ? "KVM" : (const char *)name);
}
#else
static json_t *describe_hypervisor(void)
{
    return line_or_null("/sys/hypervisor/type", "");
}
#endif

static json_t *describe_mitigations(void)
{
    json_t *out = json_object();
    glob_t files = {0};
    glob(CPU_FOLDER "/vulnerabilities/*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        json_object_set_new(out, basename(files.gl_pathv[i]), line_or_null(files.gl_pathv[i], ""));
    globfree(&files);
    return out;
}

static json_t *describe_system(const struct utsname *names, const cores *c)
{
    char libc[64] = "";
#ifdef _CS_GNU_LIBC_VERSION
    confstr(_CS_GNU_LIBC_VERSION, libc, sizeof libc);
#endif
    char *governor = format_text(CPU_FOLDER "/cpu%d/cpufreq/scaling_governor", c->cpus[0]);
    const char *clock = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    json_t *out = json_object();
    json_object_set_new(out, "kernel", text_or_null(names->release));
    json_object_set_new(out, "distribution", line_or_null("/etc/os-release", "PRETTY_NAME="));
    json_object_set_new(out, "libc", text_or_null(libc));
    json_object_set_new(out, "hypervisor", describe_hypervisor());
    json_object_set_new(out, "governor", line_or_null(governor, ""));
    json_object_set_new(out, "idle_driver", line_or_null(CPU_FOLDER "/cpuidle/current_driver", ""));
    json_object_set_new(out, "clock_source", line_or_null(clock, ""));
    double boost = fmax(system_number(CPU_FOLDER "/cpufreq/boost", "", 0),
                        1 - system_number(CPU_FOLDER "/intel_pstate/no_turbo", "", 0));
    json_object_set_new(out, "boost", isnan(boost) ? json_null() : json_boolean(boost > 0));
    json_object_set_new(out, "mitigations", describe_mitigations());
    free(governor);
    return out;
}

static json_t *describe_limits(void)
{
    char *allowed = NULL;
    hwloc_bitmap_list_asprintf(&allowed, cores_allowed());
    json_t *out = json_pack("{so so so}", "allowed_cpus", text_or_null(allowed), "cpu_quota",
                            number_or_null(cgroup_cpu_quota(THIS_PROCESS)), "memory_bytes",
                            number_or_null(cgroup_memory_limit(THIS_PROCESS)));
    free(allowed);
    return out;
}

static double busy_share(const cores *c)
{
    const long watch_ns = 100000000;
    double before_ns = conditions_other_load_ns(c->cpus, c->count);
    nanosleep(&(struct timespec){.tv_nsec = watch_ns}, NULL);
    double busy_ns = conditions_other_load_ns(c->cpus, c->count) - before_ns;
    double share = round(busy_ns / (double)watch_ns / c->count * 100) / 100;
    return isnan(share) ? NAN : fmin(fmax(share, 0), 1);
}

static bool are_unequal(const cores *c)
{
    hwloc_cpuset_t chosen = hwloc_bitmap_alloc();
    for (int i = 0; i < c->count; i++)
        hwloc_bitmap_set(chosen, (unsigned)c->cpus[i]);
    cores distinct;
    cores_choose(&distinct, cores_topology(), chosen, 0);
    hwloc_bitmap_free(chosen);
    return distinct.count < c->count;
}

static json_t *describe_conditions(const cores *c)
{
    json_t *out = json_pack("{sb}", "unequal_cores", are_unequal(c));
    field_set_number(out, "busy_share", busy_share(c));
    field_set_number(out, "load_average", system_number("/proc/loadavg", "", 0));
    field_set_number(out, "latency_ns",
                     c->count > 1 ? conditions_latency(c->cpus[0], c->cpus[1]) : NAN);
    return out;
}

/* A commit does not tell two builds of an edited tree apart, but their bytes do. */
static json_t *fingerprint(void)
{
    static const char *const libraries[] = {"../lib/libweft.so", LIBDIR_FROM_BIN "/libweft.so"};
    uint64_t hash = 0;
    system_hash_file("/proc/self/exe", &hash);
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        char *path = path_beside_program(libraries[i]);
        if (path)
            system_hash_file(path, &hash);
        free(path);
    }
    const struct catalog *all = catalog_installed();
    for (size_t i = 0; i < all->count; i++)
        if (i == 0 || strcmp(all->entries[i].runner, all->entries[i - 1].runner) != 0)
            system_hash_file(all->entries[i].runner, &hash);
    return json_sprintf("%016" PRIx64, hash);
}

static json_t *describe_build(void)
{
    json_t *peers = json_object();
    const struct catalog *all = catalog_installed();
    for (size_t i = 0; i < all->count; i++)
        if (all->entries[i].peer)
            json_object_set_new(peers, all->entries[i].name, text_or_null(all->entries[i].version));
    return json_pack("{ss so ss ss ss ss ss so so}", "version", WEFT_VERSION, "commit",
                     text_or_null(build_commit), "compiler", BUILD_COMPILER, "type", BUILD_TYPE,
                     "optimization", BUILD_OPTIMIZATION, "sanitizers", BUILD_SANITIZERS, "flags",
                     BUILD_FLAGS, "fingerprint", fingerprint(), "peers", peers);
}

json_t *machine_record(const cores *c)
{
    struct utsname names = {0};
    uname(&names);
    char started[32] = "";
    time_t now = time(NULL);
    strftime(started, sizeof started, "%FT%TZ", gmtime(&now));
    json_t *cpus = json_array();
    for (int i = 0; i < c->count; i++)
        json_array_append_new(cpus, json_integer(c->cpus[i]));

    return json_pack("{si ss so so so so so so so so}", "format", RESULTS_FORMAT, "started",
                     started, "cpu", describe_cpu(&names), "topology", describe_topology(c),
                     "system", describe_system(&names, c), "limits", describe_limits(), "cpus",
                     cpus, "cpus_left_out", text_or_null(c->left_out), "conditions",
                     describe_conditions(c), "build", describe_build());
}
