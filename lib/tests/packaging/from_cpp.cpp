// The library from C++: lambdas as jobs, and destructors and exceptions around waits.
#include <weft.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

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

} // namespace

int main()
{
    weft_config config{};
    config.workers = 2;
    weft_scheduler *scheduler = nullptr;
    if (weft_create(&scheduler, &config) != 0)
        return 1;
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
    return error == 0 && caught == 100 && unwound == 100 ? 0 : 1;
}
