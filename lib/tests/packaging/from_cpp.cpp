// The library from C++: lambdas as jobs, and destructors and exceptions around waits.
#include <weft.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace
{

weft_mutex mutex;
int unwound;
std::atomic<int> caught;

struct Lock {
    Lock()
    {
        weft_mutex_lock(&mutex);
    }
    ~Lock()
    {
        unwound++;
        weft_mutex_unlock(&mutex);
    }
};

void throwAfterWaiting(void *)
{
    try {
        Lock lock;
        errno = ERANGE;
        weft_sleep(1000);
        if (errno == ERANGE)
            throw std::runtime_error("thrown after a wait");
    } catch (const std::runtime_error &) {
        caught++;
    }
}

bool exceptionsWorkInsideJobs()
{
    weft_config config{};
    config.workers = 2;
    weft_scheduler *scheduler = nullptr;
    if (weft_create(&scheduler, &config) != 0)
        return false;
    weft_fn *root = [](void *) {
        weft_job job{};
        job.fn = throwAfterWaiting;
        std::vector<weft_job> jobs(100, job);
        weft_counter done{};
        weft_kick_batch(jobs.data(), jobs.size(), &done);
        weft_wait(&done, 0);
    };
    int error = weft_run(scheduler, root, nullptr);
    weft_destroy(scheduler);
    std::printf("%d caught, %d unwound\n", caught.load(), unwound);
    return error == 0 && caught == 100 && unwound == 100;
}

void throwOut(void *)
{
    throw std::runtime_error("thrown out of a job");
}

// On one worker both waits run the job on the waiter's stack, below its handler.
void catchAroundJoin(void *)
{
    try {
        weft_job job{};
        job.fn = throwOut;
        weft_counter done{};
        weft_kick(&job, &done);
        weft_wait(&done, 0);
    } catch (...) {
        _exit(0);
    }
}

void catchAroundLoop(void *)
{
    try {
        weft_range_fn *range = [](size_t, size_t, void *arg) { throwOut(arg); };
        weft_for(4, 1, WEFT_PRIORITY_NORMAL, range, nullptr);
    } catch (...) {
        _exit(0);
    }
}

void catchAroundHalves(void *)
{
    try {
        weft_fn *nothing = [](void *) {};
        weft_join(throwOut, nullptr, nothing, nullptr);
    } catch (...) {
        _exit(0);
    }
}

bool abortsWith(weft_fn *root, const char *words)
{
    int errors[2];
    pid_t child = pipe(errors) == 0 ? fork() : -1;
    if (child == 0) {
        rlimit noCore{};
        setrlimit(RLIMIT_CORE, &noCore);
        dup2(errors[1], STDERR_FILENO);
        weft_config config{};
        config.workers = 1;
        weft_scheduler *scheduler = nullptr;
        _exit(weft_create(&scheduler, &config) == 0 ? weft_run(scheduler, root, nullptr) : 1);
    }
    int status = 0;
    char message[512] = "";
    if (child < 0 || waitpid(child, &status, 0) < 0 || close(errors[1]) != 0 ||
        read(errors[0], message, sizeof message - 1) < 0 || close(errors[0]) != 0)
        return false;
    std::printf("wait status %d: %s\n", status, message);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && std::strstr(message, words);
}

} // namespace

int main()
{
    // With no handler anywhere, the C++ library ends the program before anything unwinds.
    bool passed = abortsWith(throwOut, "terminate") && abortsWith(catchAroundJoin, "exception") &&
                  abortsWith(catchAroundLoop, "exception") &&
                  abortsWith(catchAroundHalves, "weft_join") && exceptionsWorkInsideJobs();
    return passed ? 0 : 1;
}
