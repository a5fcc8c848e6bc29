/* The library is a good guest in a Linux process: its threads, signals, limits and locked memory.
 */
#include "case.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct visit {
    weft_fn *look;
    atomic_int arrived;
} visit;

static void look_here_and_on_a_helper(void *arg)
{
    visit *r = arg;
    r->look(NULL);
    r->arrived++;
    compute_until(&r->arrived, workers);
    CHECK_OK(weft_blocking(r->look, NULL));
}

/* From a plain thread, so that worker 0 is the stand-in. */
static void on_all_our_threads(weft_fn *look)
{
    run_many(workers, look_here_and_on_a_helper, &(visit){.look = look});
}

/* ---- Names and stacks ---- */

static void check_name(void *unused)
{
    (void)unused;
    char name[16] = "";
    char expected[32] = "weft-helper";
    if (weft_current())
        snprintf(expected, sizeof expected, "weft-work-%d", weft_worker_index());
    CHECK_OK(prctl(PR_GET_NAME, name));
    CHECK_THAT(strcmp(name, expected) == 0, "%s is named %s", expected, name);
}

CASE(guest, our_threads_have_names)
{
    start_scheduler(DEFAULTS);
    on_all_our_threads(check_name);
    finish_scheduler();
}

static void use_a_threads_stack(void *unused)
{
    (void)unused;
    if (!weft_current())
        use_stack(instrumented() ? 1 << 20 : 7 << 20);
}

ONE_CASE(guest, a_helper_has_8_mib_of_stack_whatever_the_default)
{
    pthread_attr_t small;
    CHECK_OK(pthread_attr_init(&small));
    CHECK_OK(pthread_attr_setstacksize(&small, 128 << 10));
    CHECK_OK(pthread_setattr_default_np(&small));
    start_scheduler(DEFAULTS);
    on_all_our_threads(use_a_threads_stack);
    finish_scheduler();
}

/* ---- Signals ---- */

static bool is_blocked(int signal)
{
    sigset_t mask;
    CHECK_OK(pthread_sigmask(SIG_SETMASK, NULL, &mask));
    return sigismember(&mask, signal);
}

static void check_only_faults_and_profilers_get_in(void *unused)
{
    (void)unused;
    CHECK(is_blocked(SIGINT) && is_blocked(SIGTERM) && is_blocked(SIGCHLD));
    CHECK(is_blocked(SIGALRM) && is_blocked(SIGUSR1) && is_blocked(SIGRTMIN));
    CHECK(!is_blocked(SIGSEGV) && !is_blocked(SIGFPE) && !is_blocked(SIGPROF));
}

CASE(guest, our_threads_take_faults_and_profilers_signals_only)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM); /* the watchdog's */
    for (int blocks = 0; blocks < 2; blocks++) {
        start_scheduler(DEFAULTS);
        CHECK_EQ(is_blocked(SIGINT), blocks);
        on_all_our_threads(check_only_faults_and_profilers_get_in);
        finish_scheduler();
        CHECK_OK(pthread_sigmask(SIG_SETMASK, &all, NULL));
    }
    run_root(DEFAULTS, do_nothing, NULL);
    CHECK(is_blocked(SIGSEGV));
}

static void check_has_the_creators_mask(void *unused)
{
    (void)unused;
    CHECK(!is_blocked(SIGTERM) && is_blocked(SIGUSR1));
}

static void fork_a_child(void *unused)
{
    check_child_succeeds(check_has_the_creators_mask, unused);
}

ONE_CASE(guest, a_child_forked_on_our_threads_takes_signals_again)
{
    skip_if(instrumented(), "the tool's own locks do not survive a fork among busy threads");
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    CHECK_OK(pthread_sigmask(SIG_SETMASK, &one, NULL));
    start_scheduler(DEFAULTS);
    on_all_our_threads(fork_a_child);
    finish_scheduler();
}

/* ---- What threads inherit ---- */

static int creators_nice;
static int creators_cpus;

static int own_cpus(void)
{
    cpu_set_t mask;
    return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : -1;
}

static void check_is_like_the_creator(void *unused)
{
    (void)unused;
    CHECK_EQ(getpriority(PRIO_PROCESS, 0), creators_nice);
    CHECK_EQ(own_cpus(), creators_cpus);
}

static void call_helper(void *fn)
{
    CHECK_OK(weft_blocking(*(weft_fn **)fn, NULL));
}

static void be_humble_and_wake_threads(void *unused)
{
    (void)unused;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    (void)sched_setaffinity(0, sizeof one, &one);
    CHECK_OK(setpriority(PRIO_PROCESS, 0, 19));
    CHECK_OK(weft_run(scheduler, call_helper, &(weft_fn *){check_is_like_the_creator}));
    on_all_our_threads(check_is_like_the_creator);
}

/* A privileged process could take back a nice value, and ignores the limit of threads. */
static void drop_privileges(void)
{
    if (getuid() == 0)
        (void)!setuid(54321);
}

static void let_a_humble_thread_wake_all(void *unused)
{
    drop_privileges();
    creators_nice = getpriority(PRIO_PROCESS, 0);
    creators_cpus = own_cpus();
    start_scheduler(DEFAULTS);
    join_thread(start_thread(be_humble_and_wake_threads, unused));
    finish_scheduler();
}

CASE(guest, our_threads_inherit_nothing_from_who_wakes_them)
{
    skip_if(instrumented(), "the tool cannot follow a change of user");
    check_child_succeeds(let_a_humble_thread_wake_all, NULL);
}

ONE_CASE(guest, the_helper_of_a_pinned_job_has_all_the_creators_cpus)
{
    creators_nice = getpriority(PRIO_PROCESS, 0);
    creators_cpus = own_cpus();
    skip_if(weft_create(&scheduler, &(weft_config){.workers = 2, .pin = true}) != 0,
            "pinning is not available");
    CHECK_OK(weft_run(scheduler, call_helper, &(weft_fn *){check_is_like_the_creator}));
    run_many(8, call_helper, &(weft_fn *){check_is_like_the_creator});
    finish_scheduler();
}

static void run_where_binding_kills(void *unused)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK_OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK_OK(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(code), code}));
    CHECK_LE(1, default_worker_count());
    start_scheduler(DEFAULTS);
    CHECK_OK(weft_run(scheduler, do_nothing, unused));
    on_all_our_threads(do_nothing);
    finish_scheduler();
}

ONE_CASE(guest, an_unpinned_scheduler_never_sets_an_affinity)
{
    skip_if(emulated(), "the emulator has no seccomp");
    check_child_succeeds(run_where_binding_kills, NULL);
}

/* ---- Limits ---- */

static void nap(void *unused)
{
    (void)unused;
    usleep(2000);
}

static void flood_the_helpers(void *unused)
{
    (void)unused;
    run_many(1000, call_helper, &(weft_fn *){nap});
}

static void flood_then_go_on(void *resource)
{
    drop_privileges();
    bool of_threads = *(int *)resource == RLIMIT_NPROC;
    rlim_t limit = of_threads ? 100 : mapped_bytes() + ((rlim_t)1 << 30);
    CHECK_OK(setrlimit(*(int *)resource, &(struct rlimit){limit, limit}));
    start_scheduler(DEFAULTS);
    CHECK_OK(weft_run(scheduler, flood_the_helpers, NULL));
    CHECK_LE(thread_count(), 2 + workers + 50);
    join_thread(start_thread(do_nothing, NULL));
    on_all_our_threads(do_nothing);
    finish_scheduler();
}

ONE_CASE(guest, helpers_leave_room_under_a_limit_of_address_space)
{
    skip_if(instrumented(), "the tool needs the address space");
    check_child_succeeds(flood_then_go_on, &(int){RLIMIT_AS});
}

ONE_CASE(guest, helpers_leave_room_under_a_limit_of_threads)
{
    skip_if(instrumented() || getuid() != 0, "the user's other threads count too");
    check_child_succeeds(flood_then_go_on, &(int){RLIMIT_NPROC});
}

static void touch_a_little_of_everything(void *barrier)
{
    *(char *)weft_arena_alloc(weft_scratch(NULL, 0), 64, 0) = 1;
    CHECK_OK(weft_blocking(do_nothing, NULL));
    weft_barrier_wait(barrier);
}

ONE_CASE(guest, locked_memory_is_taken_only_as_it_is_used)
{
    skip_if(instrumented(), "the tool's own memory would be locked");
    CHECK_OK(mlockall(MCL_FUTURE));
    void *probe = mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    skip_if(probe == MAP_FAILED, "RLIMIT_MEMLOCK is too low");
    munmap(probe, 1 << 30);

    size_t before = resident_bytes();
    weft_barrier all;
    CHECK_OK(weft_barrier_init(&all, 4));
    start_scheduler(DEFAULTS);
    CHECK_OK(weft_run(scheduler, do_nothing, NULL));
    run_many(4, touch_a_little_of_everything, &all);
    CHECK_LE(resident_bytes(), before + (6 << 20));
    CHECK_LE(weft_deepest_stack(scheduler), 64 << 10);
    finish_scheduler();
}
