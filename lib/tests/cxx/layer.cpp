// weft.hpp, at 1, 2 and 8 workers. It is built with and without exceptions.
#include <weft.hpp>

#include "../support/process.h"

#include <array>
#include <climits>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "line %d, %d workers: %s\n", __LINE__, workers, #condition),   \
                    std::abort()))

static std::atomic<long> allocations;

#if !UNDER_ASAN && !UNDER_TSAN
// A sanitizer has these to itself.
[[gnu::noinline]] void *operator new(size_t size)
{
    allocations++;
    return std::malloc(size);
}

[[gnu::noinline]] void operator delete(void *block) noexcept
{
    std::free(block);
}

[[gnu::noinline]] void operator delete(void *block, size_t) noexcept
{
    std::free(block);
}
#endif

namespace
{

using namespace std::chrono_literals;

int workers;

weft_config configured()
{
    weft_config config{};
    config.workers = workers;
    return config;
}

// Can only be moved, and counts the values that are alive.
std::atomic<int> alive;

struct Release {
    void operator()(std::atomic<int> *count) const
    {
        CHECK((*count)-- > 0);
    }
};

using Token = std::unique_ptr<std::atomic<int>, Release>;

Token token()
{
    alive++;
    return Token(&alive);
}

void addFromInside(weft::group &group, std::atomic<int> &runs, int depth)
{
    runs++;
    for (int i = 0; i < 2 && depth > 0; i++)
        group.run([&, depth, held = token()] { addFromInside(group, runs, depth - 1); });
}

void groupsRunEachJobOnce(weft::scheduler &)
{
    struct alignas(128) Wide {
        char byte = 7;
    };
    std::vector<int> runs(5000);
    weft::group group;
    for (int round = 1; round <= 2; round++) {
        for (size_t i = 0; i < runs.size(); i += 2) {
            group.run([&runs, i, held = token()]() mutable { runs[i] += !!std::move(held); });
            group.run([&runs, i, wide = Wide{}, held = token()] {
                runs[i + 1] += wide.byte == 7 && reinterpret_cast<uintptr_t>(&wide) % 128 == 0;
            });
        }
        group.wait();
        CHECK(group.done() && alive == 0);
        CHECK(std::count(runs.begin(), runs.end(), round) == 5000);
    }
    std::atomic<int> inside{0};
    addFromInside(group, inside, 12);
    group.wait();
    CHECK(inside == 8191);
    {
        weft::group scoped;
        scoped.run([&] { weft_sleep(100000), inside = weft_is_main_thread(); },
                   {WEFT_PRIORITY_HIGH, WEFT_JOB_MAIN_THREAD, "named"});
    }
    CHECK(inside == 1);
}

void smallCapturesCostNoAllocation(weft::scheduler &)
{
    long before = allocations;
    std::atomic<long> sum{0};
    for (int i = 0; i < 1000; i++) {
        weft::group group;
        for (int job = 0; job < 4; job++)
            group.run([&sum, held = token(), five = std::array<int, 10>{5}] { sum += five[0]; });
        weft::future one([] { return 1; });
        weft::join([&] { sum += one.get(); }, [] {});
        weft::parallel_for(0, 3, [&](int) { sum++; });
    }
    CHECK(sum == 24000 && allocations == before);

    // Room is used again without a wait, and past a job that stays.
    weft_event end{};
    weft_semaphore room{};
    weft_semaphore_release(&room, 50);
    weft::group group;
    group.run([&] { weft_event_wait(&end); });
    for (int i = 0; i < 20000; i++) {
        weft_semaphore_acquire(&room);
        group.run([&] { weft_semaphore_release(&room, 1); });
    }
    weft_event_set(&end);
    group.wait();
    CHECK(allocations - before <= 12);
}

void cancellingSkipsWhatHasNotStarted(weft::scheduler &)
{
    std::atomic<int> runs{0};
    weft_event started{};
    weft::group group;
    group.run([&] {
        weft_event_set(&started);
        while (!group.cancelled())
            weft_sleep(10000);
        runs++;
    });
    weft_event_wait(&started);
    group.cancel();
    for (int i = 0; i < 100; i++)
        group.run([&, held = token()] { runs++; });
    group.wait();
    CHECK(runs == 1 && alive == 0 && !group.cancelled());
    group.run([&] { runs++; });
    group.wait();
    CHECK(runs == 2);
}

long fibonacci(int n)
{
    long a = n;
    long b = 0;
    if (n >= 2)
        weft::join([&] { a = fibonacci(n - 1); }, [&] { b = fibonacci(n - 2); });
    return a + b;
}

void loopsCoverTheirIndices(weft::scheduler &)
{
    CHECK(fibonacci(20) == 6765);
    std::vector<int> seen(2001);
    weft::parallel_for(-1000, 1001, [&](int i) { seen[i + 1000]++; });
    weft::parallel_for(0, seen.size(), [&](auto i) { seen[i]++; });
    auto range = [&](size_t from, size_t to) {
        CHECK(to - from <= 7);
        while (from < to)
            seen[from++]++;
    };
    weft::parallel_for(0, seen.size(), range, 7);
    CHECK(std::count(seen.begin(), seen.end(), 3) == 2001);
    weft::parallel_for(5, 5, [](int) { CHECK(false); });
    weft::parallel_for(5u, 2u, [](unsigned) { CHECK(false); });
    std::atomic<long long> sum{0};
    weft::parallel_for(INT_MAX - 2, INT_MAX, [&](int i) { sum += i; });
    weft::parallel_for(int8_t{-128}, int8_t{127}, [&](int8_t i) { sum += i; });
    CHECK(sum == 2LL * INT_MAX - 3 - 255);
}

void reductionsDoNotDependOnTheWorkers(weft::scheduler &)
{
    float sum = weft::parallel_reduce(1, 100000, 0.0F, [](int i) { return 1.0F / float(i); });
    static const float firstSum = sum;
    CHECK(sum == firstSum && sum > 12.08F && sum < 12.1F);
    auto letter = [](int i) { return std::string(1, char('a' + i)); };
    CHECK(weft::parallel_reduce(0, 26, std::string(), letter) == "abcdefghijklmnopqrstuvwxyz");
    CHECK(weft::parallel_reduce(3, 3, std::string("none"), letter) == "none");
    auto larger = [](int a, int b) { return std::max(a, b); };
    auto hill = [](int i) { return i * (100 - i); };
    CHECK(weft::parallel_reduce(0, 100, INT_MIN, hill, larger, 9) == 2500);
}

void resultsComeBack(weft::scheduler &s)
{
    std::deque<weft::future<std::unique_ptr<int>>> squares;
    for (int i = 0; i < 100; i++)
        squares.emplace_back([i, held = token()] { return std::make_unique<int>(i * i); });
    for (int i = 0; i < 100; i++)
        CHECK(*squares[i].get() == i * i && squares[i].ready());
    weft::future unread([] { return token(); });
    CHECK(weft::blocking([&] {
        bool ran = false;
        weft::future(s, [&] { ran = weft_current() != nullptr; }).get();
        return ran && !weft_current();
    }));
}

void plainThreadsShareAGroup(weft::scheduler &s)
{
    std::atomic<int> runs{0};
    weft::group group(s);
    auto add = [&] {
        for (int i = 0; i < 2000; i++)
            CHECK(group.run([&, held = token()] { runs++; }));
    };
    weft::join([&] { weft::blocking(add); }, [&] { add(), weft::blocking(add); });
    weft::blocking([&] { group.wait(); });
    CHECK(runs == 6000);
}

void locksFitTheStandardGuards(weft::scheduler &)
{
    weft::mutex mutex;
    weft::mutex other;
    weft::condition_variable changed;
    weft_once once{};
    int count = 0;
    int loads = 0;
    weft::future waiter([&] {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return count >= 100; });
        return changed.wait_for(lock, std::chrono::hours::max(), [&] { return count == 200; });
    });
    weft::parallel_for(0, 200, [&](int) {
        weft::call_once(once, [&] { weft_sleep(1000), loads++; });
        std::scoped_lock both(other, mutex);
        int before = count;
        weft_yield();
        count = before + loads;
        changed.notify_all();
    });
    CHECK(waiter.get() && count == 200);
    std::unique_lock lock(mutex);
    CHECK(!changed.wait_for(lock, 1ms, [] { return false; }));
    weft::blocking([&] {
        CHECK(!std::unique_lock(mutex, std::try_to_lock) && !std::unique_lock(mutex, 1ms));
        CHECK(!std::unique_lock(mutex, std::chrono::system_clock::now() + 1ms));
        CHECK(std::unique_lock(other, std::chrono::steady_clock::time_point::min()));
    });
}

void channelsCarryAnyType(weft::scheduler &)
{
    weft::channel<int> numbers;
    weft::channel<std::string> texts(4);
    weft::group stages;
    stages.run([&] {
        for (int i = 0; i < 500; i++)
            CHECK(numbers.send(i));
        numbers.close();
    });
    stages.run([&] {
        while (auto number = numbers.receive())
            CHECK(texts.send(std::string(40, ' ') + std::to_string(*number)));
        texts.close();
    });
    int next = 0;
    while (auto text = texts.receive())
        CHECK(std::stoi(*text) == next++);
    CHECK(next == 500);

    weft::channel<Token> tokens(1);
    Token refused = token();
    CHECK(!tokens.receive(0) && tokens.send(token()) && !tokens.send(std::move(refused), 0));
    CHECK(refused && alive == 2); // NOLINT(bugprone-use-after-move)
}

#if WEFT_HAS_EXCEPTIONS
template <class F> std::string thrownBy(F f)
{
    try {
        f();
    } catch (const std::exception &e) {
        return e.what();
    }
    return "nothing";
}

[[noreturn]] void raise(const char *text)
{
    weft_sleep(1000);
    throw std::runtime_error(text);
}

struct ThrowsWhenCopied {
    ThrowsWhenCopied() = default;
    ThrowsWhenCopied(const ThrowsWhenCopied &)
    {
        raise("copy");
    }
    void operator()() const {}
};

void exceptionsReachWhoeverWaits(weft::scheduler &)
{
    std::atomic<int> runs{0};
    weft::group group;
    for (int i = 0; i < 50; i++)
        group.run([&, held = token()] { runs++, raise("group"); });
    CHECK(thrownBy([&] { group.wait(); }) == "group" && runs == 50 && alive == 0);
    CHECK(thrownBy([&] { group.wait(); }) == "nothing");
    CHECK(thrownBy([&] { group.run(ThrowsWhenCopied()); }) == "copy" && group.done());
    CHECK(thrownBy([] { weft::group().run([] { raise("scope"); }); }) == "scope");
    CHECK(thrownBy([&] {
              weft::group scoped;
              scoped.run([&] { runs = 0, raise("inner"); });
              throw std::runtime_error("outer");
          }) == "outer");
    CHECK(runs == 0);

    CHECK(thrownBy([] { weft::join([] { raise("both"); }, [] { raise("both"); }); }) == "both");
    CHECK(thrownBy([] { weft::join([] { raise("first"); }, [] {}); }) == "first");
    CHECK(thrownBy([] { weft::join([] {}, [] { raise("second"); }); }) == "second");
    auto failAt77 = [](int i) { return i == 77 ? (raise("loop"), 0) : i; };
    CHECK(thrownBy([&] { weft::parallel_for(0, 1000, failAt77); }) == "loop");
    CHECK(thrownBy([&] { weft::parallel_reduce(0, 1000, 0, failAt77); }) == "loop");
    CHECK(thrownBy([] { weft::blocking([] { raise("helper"); }); }) == "helper");
    weft::future failed([]() -> int { raise("future"); });
    CHECK(thrownBy([&] { failed.get(); }) == "future");
    CHECK(thrownBy([&] { failed.get(); }).find("weft::future::get") == 0);

    weft_once once{};
    CHECK(thrownBy([&] { weft::call_once(once, [] { raise("once"); }); }) == "once");
    weft::call_once(once, [&] { runs = 9; });
    CHECK(runs == 9);
}

void aSchedulerThrowsToItsCaller()
{
    weft::scheduler s(configured());
    CHECK(thrownBy([&] { s.run([] { raise("root"); }); }) == "root");
    s.quit();
    CHECK(thrownBy([&] { s.run([] { return 1; }); }).find("weft::scheduler::run") == 0);
    weft_config bad{};
    bad.workers = -1;
    CHECK(thrownBy([&] { weft::scheduler{bad}; }).find("weft::scheduler") == 0);
}
#endif

// Returns how many of 101 jobs ran.
int runsAfter(void (weft::scheduler::*end)() noexcept)
{
    weft::scheduler s(configured());
    std::atomic<int> runs{0};
    CHECK(s.run([] { return token(); }) && s.run([] {}));
    CHECK(!s.run([&] {
        (s.*end)();
        weft::group group;
        for (int i = 0; i < 50; i++) {
            group.run([&, held = token()] { runs++; });
            group.run([&] { runs++; });
        }
        group.run([&, held = token()] { runs++; }, {WEFT_PRIORITY_NORMAL, WEFT_JOB_KEEP});
    }));
    CHECK(s.stopping() && !weft::group(s).run([&, held = token()] { runs++; }) && alive == 0);
    return runs;
}

weft::scheduler global;

} // namespace

int main() // NOLINT(bugprone-exception-escape): that fails the test
{
    for (int count : {1, 2, 8}) {
        workers = count;
        weft::scheduler s(configured());
        for (auto test :
             {groupsRunEachJobOnce, smallCapturesCostNoAllocation, cancellingSkipsWhatHasNotStarted,
              loopsCoverTheirIndices, reductionsDoNotDependOnTheWorkers, resultsComeBack,
              plainThreadsShareAGroup, locksFitTheStandardGuards, channelsCarryAnyType})
            CHECK(s.run([&] { test(s); }) && alive == 0);
#if WEFT_HAS_EXCEPTIONS
        CHECK(s.run([&] { exceptionsReachWhoeverWaits(s); }) && alive == 0);
        aSchedulerThrowsToItsCaller();
#endif
        CHECK(runsAfter(&weft::scheduler::quit) == 101);
        CHECK(runsAfter(&weft::scheduler::stop) == 1);
    }
    // The only way to pass: a global scheduler must survive an exit from a job.
    global.run([] { weft::group().run([] { std::exit(0); }); });
    return 1;
}
