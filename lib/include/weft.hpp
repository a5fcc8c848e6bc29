// libweft for C++17: lambdas as jobs, exceptions that reach whoever waits, and objects that
// clean up after themselves. weft.h, which this wraps, explains the tags [job], [any] and [waits].
//
// A call that fails throws std::system_error. With exceptions switched off it aborts instead.
#ifndef WEFT_HPP
#define WEFT_HPP

#include <weft/detail.hpp>

#include <functional>
#include <mutex>
#include <thread>

namespace weft
{

// ---- Schedulers and groups ----

class scheduler
{
public:
    scheduler() : scheduler(weft_config{}) {}

    explicit scheduler(const weft_config &config)
    {
        if (int error = weft_create(&handle_, &config))
            detail::fail(error, "weft::scheduler");
    }

    // Waits for all jobs. When `exit` destroys a global scheduler from inside a job or a run,
    // that could never end, so the scheduler is then left to the end of the process.
    ~scheduler()
    {
        if (!weft_current() && runs_.load() == 0)
            weft_destroy(handle_);
    }

    scheduler(const scheduler &) = delete;
    scheduler &operator=(const scheduler &) = delete;

    // [thread] Runs f() as the root, and returns its result or throws its exception. If it has
    // no result, this returns false once quit or stop has been called, and true until then.
    template <class F> auto run(F &&f)
    {
        detail::result<detail::result_of<F>> result;
        auto root = [&] { result.set_from(f); };
        detail::call<decltype(root)> call(root);
        runs_++;
        int error = weft_run(handle_, call.run, &call);
        runs_--;
        call.exception.rethrow();
        if (error && error != -ECANCELED)
            detail::fail(error, "weft::scheduler::run");
        if constexpr (std::is_void_v<detail::result_of<F>>)
            return error == 0;
        else
            return result.take("weft::scheduler::run");
    }

    // [any]
    void quit() noexcept
    {
        weft_quit(handle_);
    }

    void stop() noexcept
    {
        weft_stop(handle_);
    }

    bool stopping() const noexcept
    {
        return weft_stopping(handle_);
    }

    weft_scheduler *native_handle() const noexcept
    {
        return handle_;
    }

private:
    weft_scheduler *handle_ = nullptr;
    std::atomic<int> runs_{0};
};

// As in weft_job.
struct options {
    weft_priority priority = WEFT_PRIORITY_NORMAL;
    unsigned flags = 0;
    const char *name = nullptr;
};

// Jobs that are waited for together. Any number of jobs may add to one group, its own included.
//
// A function of up to 56 bytes needs no allocation of its own. The group has room for four
// from the job that it is a local of, and doubles its room as more are pending at once.
class group
{
public:
    // For use from jobs, on their own scheduler.
    group() noexcept {} // not `= default`, with which `group{}` would zero the slots

    // For use from anywhere, plain threads too.
    explicit group(weft_scheduler *s) noexcept : scheduler_(s) {}
    explicit group(scheduler &s) noexcept : scheduler_(s.native_handle()) {}

    // [waits] As wait, but an exception that is already on its way goes first.
    ~group() noexcept(false)
    {
        if (!WEFT_USUALLY(!unjoined_.load(std::memory_order_relaxed) && !exception_.thrown() &&
                          !own_.have_grown() && !shared_.have_grown()))
            finish();
    }

    group(const group &) = delete;
    group &operator=(const group &) = delete;

    // Queues a job that calls a copy of `f`, and destroys the copy whether it ran or not.
    // Returns false if a plain thread's job is refused because the scheduler is stopping.
    template <class F> bool run(F &&f, const options &how = {})
    {
        using function = std::decay_t<F>;
        if constexpr (!detail::slot::fits(sizeof(function), alignof(function)))
            return run([large = std::make_unique<function>(std::forward<F>(f))] { (*large)(); },
                       how);
        else
            return queue<function>(std::forward<F>(f), how);
    }

    // [any, waits] Waits for all jobs, and throws the first exception that left one. An
    // exception does not cancel the others. Afterwards the group is as new.
    void wait()
    {
        unjoined_.store(false, std::memory_order_relaxed);
        weft_wait(&done_, 0);
        cancelled_.store(false, std::memory_order_relaxed);
        exception_.rethrow();
    }

    // [any] Skips the jobs that have not started, until the next wait has ended.
    void cancel() noexcept
    {
        cancelled_.store(true, std::memory_order_relaxed);
    }

    bool cancelled() const noexcept
    {
        return cancelled_.load(std::memory_order_relaxed);
    }

    // [any] Whether all jobs have ended.
    bool done() const noexcept
    {
        return weft_counter_value(&done_) == 0;
    }

private:
    struct free_slot {
        void operator()(detail::slot *slot) const noexcept
        {
            slot->owner.store(nullptr, std::memory_order_release);
        }
    };

    template <class Function> static void destroy(detail::slot *slot) noexcept
    {
        std::launder(reinterpret_cast<Function *>(slot->function))->~Function();
        free_slot()(slot);
    }

    // A job with something to destroy is kept through weft_stop, and discards itself.
    template <class Function, bool discards_itself> static void execute(void *arg) noexcept
    {
        auto *slot = static_cast<detail::slot *>(arg);
        auto *self = static_cast<group *>(slot->owner.load(std::memory_order_relaxed));
        if (WEFT_USUALLY(!self->cancelled() && !(discards_itself && weft_discarding())))
            self->exception_.guard(*std::launder(reinterpret_cast<Function *>(slot->function)));
        destroy<Function>(slot);
    }

    template <class Function, class F> bool queue(F &&f, const options &how)
    {
        std::unique_ptr<detail::slot, free_slot> slot(
            WEFT_USUALLY(is_local()) ? own_.take(this, first_slots_, std::size(first_slots_))
                                     : take_shared_slot());
        ::new (static_cast<void *>(slot->function)) Function(std::forward<F>(f));
        weft_job job{execute<Function, false>, slot.release(), how.priority, how.flags, how.name};
        if (!std::is_trivially_destructible_v<Function> && !(how.flags & WEFT_JOB_KEEP)) {
            job.fn = execute<Function, true>;
            job.flags |= WEFT_JOB_KEEP;
        }
        if (WEFT_USUALLY(!scheduler_))
            weft_kick(&job, &done_);
        else if (!submit(job, destroy<Function>))
            return false;
        unjoined_.store(true, std::memory_order_relaxed);
        return true;
    }

    WEFT_APART bool submit(const weft_job &job, void (*discard)(detail::slot *))
    {
        if (scheduler_ == weft_current()) {
            weft_kick(&job, &done_);
            return true;
        }
        int error = weft_submit(scheduler_, &job, &done_);
        if (error)
            discard(static_cast<detail::slot *>(job.arg));
        if (error && error != -ECANCELED)
            detail::fail(error, "weft::group::run");
        return error == 0;
    }

    // Whether the group lies on the caller's stack, close by. Stacks are a guard page or more
    // apart, so that holds for one caller at a time, who then needs no lock.
    bool is_local() const noexcept
    {
        char here; // only its address is used
        return reinterpret_cast<uintptr_t>(this) - reinterpret_cast<uintptr_t>(&here) + 1024 < 4096;
    }

    WEFT_APART detail::slot *take_shared_slot()
    {
        while (shared_is_locked_.exchange(true, std::memory_order_acquire))
            std::this_thread::yield();
        auto unlock = [](std::atomic<bool> *lock) {
            lock->store(false, std::memory_order_release);
        };
        std::unique_ptr<std::atomic<bool>, decltype(unlock)> held(&shared_is_locked_, unlock);
        return shared_.take(this, nullptr, 0);
    }

    WEFT_APART void finish()
    {
        weft_wait(&done_, 0);
        own_.free();
        shared_.free();
        if (std::uncaught_exceptions() == 0)
            exception_.rethrow();
        else
            exception_.forget();
    }

    weft_counter done_{};
    weft_scheduler *scheduler_ = nullptr;
    detail::first_exception exception_;
    std::atomic<bool> cancelled_{false}, unjoined_{false}, shared_is_locked_{false};
    detail::slots shared_, own_{std::begin(first_slots_), std::end(first_slots_)};
    detail::slot first_slots_[4];
};

// A job with a result. It stays where it is made, and its destructor waits.
template <class T> class future
{
public:
    // [job]
    template <class F, class = std::enable_if_t<std::is_invocable_v<F &>>>
    explicit future(F &&f, const options &how = {})
    {
        start(std::forward<F>(f), how);
    }

    // [any]
    template <class F> future(scheduler &s, F &&f, const options &how = {}) : job_(s)
    {
        start(std::forward<F>(f), how);
    }

    // [any, waits] Gives the result, once, or throws the job's exception. It fails with
    // ECANCELED if the job was refused or discarded, and when it is called again.
    T get()
    {
        job_.wait();
        return result_.take("weft::future::get");
    }

    bool ready() const noexcept
    {
        return job_.done();
    }

private:
    template <class F> void start(F &&f, const options &how)
    {
        job_.run([this, own = std::forward<F>(f)]() mutable { result_.set_from(own); }, how);
    }

    detail::result<T> result_;
    group job_;
};

template <class F> future(F, options = {}) -> future<detail::result_of<F>>;
template <class F> future(scheduler &, F, options = {}) -> future<detail::result_of<F>>;

// ---- Forks and loops. All are [job, waits], and keep the caller's priority. ----

// Runs both, side by side if a worker is free. If both throw, the earlier exception is kept.
template <class F, class G> void join(F &&first, G &&second)
{
    detail::call<G> other(second);
    auto one = [&] { other.exception.guard(first); };
    weft_join(detail::invoke<decltype(one)>, &one, other.run, &other);
    other.exception.rethrow();
}

namespace detail
{

template <class T, class Leaf, class Combine>
T reduce(size_t begin, size_t end, size_t batch, Leaf &leaf, Combine &combine)
{
    if (end - begin <= batch)
        return leaf(begin, end);
    size_t middle = begin + (end - begin) / 2;
    std::optional<T> low, high;
    weft::join([&] { low.emplace(detail::reduce<T>(begin, middle, batch, leaf, combine)); },
               [&] { high.emplace(detail::reduce<T>(middle, end, batch, leaf, combine)); });
    return combine(std::move(*low), std::move(*high));
}

} // namespace detail

// Calls f(index) for each index from `begin` up to `end`, or f(from, to) on ranges that cover
// them, with `batch` as in weft_for. After an exception, ranges that have not begun are skipped.
template <class Begin, class End, class F>
void parallel_for(Begin begin, End end, F &&f, size_t batch = 0)
{
    using indices = detail::indices<Begin, End>;
    struct loop {
        indices all;
        F &f;
        detail::first_exception exception;
    } state{{begin, end}, f, {}};
    weft_range_fn *range = [](size_t from, size_t to, void *arg) {
        loop &self = *static_cast<loop *>(arg);
        if (self.exception.thrown())
            return;
        self.exception.guard([all = self.all, &body = self.f, from, to] {
            if constexpr (std::is_invocable_v<F &, typename indices::index>)
                for (auto i = all[from], last = all[to]; i < last; i++)
                    body(typename indices::index{i});
            else
                body(all[from], all[to]);
        });
    };
    weft_for(state.all.count, batch, weft_current_priority(), range, &state);
    state.exception.rethrow();
}

// Folds map(index) with combine(left, right), in the order of the indices, starting each range
// from `identity`. The ranges depend only on the count and on `batch`, their largest size (0: a
// 256th of the count). So the result is the same on any number of workers, for floats too.
template <class Begin, class End, class T, class Map, class Combine = std::plus<>>
T parallel_reduce(Begin begin, End end, const T &identity, Map &&map, Combine &&combine = {},
                  size_t batch = 0)
{
    const detail::indices<Begin, End> all(begin, end);
    auto leaf = [&](size_t from, size_t to) {
        T sum = identity;
        for (size_t i = from; i < to; i++)
            sum = combine(std::move(sum), map(all[i]));
        return sum;
    };
    return detail::reduce<T>(0, all.count, batch ? batch : all.count / 256 + 1, leaf, combine);
}

// [any, waits] Calls f() on a helper thread, and returns its result or throws its exception.
template <class F> auto blocking(F &&f)
{
    detail::result<detail::result_of<F>> result;
    auto work = [&] { result.set_from(f); };
    detail::call<decltype(work)> call(work);
    if (int error = weft_blocking(call.run, &call))
        detail::fail(error, "weft::blocking");
    call.exception.rethrow();
    return result.take("weft::blocking");
}

// ---- Locks and channels. All are [any], and may wait. ----

// Fits std::lock_guard, std::unique_lock and std::scoped_lock.
class mutex
{
public:
    constexpr mutex() noexcept = default;
    mutex(const mutex &) = delete;
    mutex &operator=(const mutex &) = delete;

    void lock() noexcept
    {
        weft_mutex_lock(&mutex_);
    }

    bool try_lock() noexcept
    {
        return weft_mutex_trylock(&mutex_) == 0;
    }

    template <class Duration> bool try_lock_for(Duration time)
    {
        return weft_mutex_lock_until(&mutex_, detail::deadline_in(time)) == 0;
    }

    template <class Time> bool try_lock_until(Time time)
    {
        return try_lock_for(std::chrono::duration<double>(time.time_since_epoch()) -
                            Time::clock::now().time_since_epoch());
    }

    void unlock() noexcept
    {
        weft_mutex_unlock(&mutex_);
    }

    weft_mutex *native_handle() noexcept
    {
        return &mutex_;
    }

private:
    weft_mutex mutex_{};
};

class condition_variable
{
public:
    constexpr condition_variable() noexcept = default;
    condition_variable(const condition_variable &) = delete;
    condition_variable &operator=(const condition_variable &) = delete;

    void wait(std::unique_lock<mutex> &lock) noexcept
    {
        weft_cond_wait(&cond_, lock.mutex()->native_handle());
    }

    template <class Predicate> void wait(std::unique_lock<mutex> &lock, Predicate holds)
    {
        while (!holds())
            wait(lock);
    }

    // Returns whether the predicate holds.
    template <class Duration, class Predicate>
    bool wait_for(std::unique_lock<mutex> &lock, Duration time, Predicate holds)
    {
        for (int64_t deadline = detail::deadline_in(time); !holds();)
            if (weft_cond_wait_until(&cond_, lock.mutex()->native_handle(), deadline) != 0)
                return holds();
        return true;
    }

    void notify_one() noexcept
    {
        weft_cond_signal(&cond_);
    }

    void notify_all() noexcept
    {
        weft_cond_broadcast(&cond_);
    }

private:
    weft_cond cond_{};
};

// As std::call_once, but `f` may wait. `static weft_once once;` is ready for use.
template <class F> void call_once(weft_once &once, F &&f)
{
    auto call = [&] { std::forward<F>(f)(); };
    weft_call_once(&once, detail::invoke<decltype(call)>, &call);
}

// An item that is not trivially copyable travels in an allocation of its own.
template <class T> class channel
{
public:
    // With a capacity of 0 a send waits for a receiver.
    explicit channel(size_t capacity = 0)
    {
        if (int error = weft_channel_create(&handle_, by_bytes ? sizeof(T) : sizeof(T *), capacity))
            detail::fail(error, "weft::channel");
    }

    ~channel()
    {
        while (!by_bytes && receive(0))
            ;
        weft_channel_destroy(handle_);
    }

    channel(const channel &) = delete;
    channel &operator=(const channel &) = delete;

    // Returns false, and leaves `item` its value, if the channel is closed or the deadline
    // passes. A deadline is a time of weft_now, and 0 makes the call a try.
    bool send(T &&item, int64_t deadline = WEFT_FOREVER)
    {
        if constexpr (by_bytes) {
            return send_bytes(std::addressof(item), deadline);
        } else {
            T *box = new T(std::move(item));
            if (send_bytes(&box, deadline))
                return true;
            std::unique_ptr<T> unsent(box);
            if constexpr (std::is_move_assignable_v<T>)
                item = std::move(*unsent);
            return false;
        }
    }

    bool send(const T &item, int64_t deadline = WEFT_FOREVER)
    {
        return send(T(item), deadline);
    }

    // Gives nothing if the channel is closed and empty, or the deadline passes.
    std::optional<T> receive(int64_t deadline = WEFT_FOREVER)
    {
        if constexpr (by_bytes) {
            alignas(T) unsigned char bytes[sizeof(T)];
            if (receive_bytes(bytes, deadline))
                return std::move(*std::launder(reinterpret_cast<T *>(bytes)));
        } else if (T *box = nullptr; receive_bytes(&box, deadline)) {
            return std::move(*std::unique_ptr<T>(box));
        }
        return std::nullopt;
    }

    void close() noexcept
    {
        weft_channel_close(handle_);
    }

private:
    static constexpr bool by_bytes = std::is_trivially_copyable_v<T>;

    bool send_bytes(const void *item, int64_t deadline) noexcept
    {
        return 0 == (deadline == WEFT_FOREVER ? weft_channel_send(handle_, item)
                                              : weft_channel_send_until(handle_, item, deadline));
    }

    bool receive_bytes(void *item, int64_t deadline) noexcept
    {
        return 0 == (deadline == WEFT_FOREVER
                         ? weft_channel_receive(handle_, item)
                         : weft_channel_receive_until(handle_, item, deadline));
    }

    weft_channel *handle_ = nullptr;
};

} // namespace weft

#endif
