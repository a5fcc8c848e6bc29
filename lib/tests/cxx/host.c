/* A C program whose jobs run exceptions.cpp: linked in, or with LOADS from the one or two
 * plugins that it is given. The second plugin runs inside the handlers of the first. */
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum { JOBS = 300 };

typedef void step_fn(int number);
void throw_and_wait(int number);
void set_wait(step_fn *wait);

static weft_scheduler *scheduler;
static step_fn *outer;

static void run_job(void *number)
{
    outer(*(int *)number);
}

static void run_numbers(int *numbers, int count)
{
    weft_counter done = {0};
    for (int i = 0; i < count; i++)
        weft_kick(&(weft_job){.fn = run_job, .arg = &numbers[i]}, &done);
    weft_wait(&done, 0);
}

static void run_all(void *unused)
{
    (void)unused;
    int numbers[JOBS];
    for (int i = 0; i < JOBS; i++)
        numbers[i] = i;
    run_numbers(numbers, JOBS);
}

static void run_one(void *unused)
{
    (void)unused;
    run_numbers(&(int){1}, 1);
}

/* Below 0 it is a plain thread's turn. Above 3 a job may run a child in place. */
static void wait_somehow(int way)
{
    static weft_mutex mutex;
    if (way < 0) {
        weft_run(scheduler, run_one, NULL);
    } else if (way > 3 && way % 3 == 0) {
        run_one(NULL);
    } else if (way % 2 == 0) {
        weft_mutex_lock(&mutex);
        weft_yield();
        weft_mutex_unlock(&mutex);
    } else {
        weft_sleep(1000);
    }
}

#ifdef LOADS
#include <dlfcn.h>

static step_fn *inner;
static char **plugins;

static void wait_in_inner(int way)
{
    inner(way);
}

static step_fn *load_one(const char *path, step_fn *wait)
{
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin) {
        fprintf(stderr, "%s\n", dlerror());
        abort();
    }
    ((void (*)(step_fn *))dlsym(plugin, "set_wait"))(wait);
    return (step_fn *)dlsym(plugin, "throw_and_wait");
}

static void load(void)
{
    outer = load_one(plugins[0], plugins[1] ? wait_in_inner : wait_somehow);
    inner = plugins[1] ? load_one(plugins[1], wait_somehow) : NULL;
}

static void load_and_run(void *unused)
{
    load();
    run_all(unused);
}
#endif

int main(int argc, char **argv)
{
    if (argc < 2 || weft_create(&scheduler, &(weft_config){.workers = argv[1][0] - '0'}) != 0)
        return 2;
#ifdef LOADS
    plugins = &argv[3];
    if (strcmp(argv[2], "in-a-job") == 0)
        weft_run(scheduler, load_and_run, NULL);
    else
        load();
#else
    set_wait(wait_somehow);
    outer = throw_and_wait;
#endif
    weft_run(scheduler, run_all, NULL);
    outer(-9);
    weft_destroy(scheduler);
    puts("each job kept its own");
    return 0;
}
