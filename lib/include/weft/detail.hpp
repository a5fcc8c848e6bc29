// The private parts of weft.hpp. Include that instead.
#ifndef WEFT_DETAIL_HPP
#define WEFT_DETAIL_HPP

#include <weft.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define WEFT_HAS_EXCEPTIONS 1
#else
#define WEFT_HAS_EXCEPTIONS 0
#endif

#ifdef __GNUC__
#define WEFT_USUALLY(condition) __builtin_expect(!!(condition), 1)
#define WEFT_APART __attribute__((noinline))
#define WEFT_RARE __attribute__((noinline, cold))
#else
#define WEFT_USUALLY(condition) (condition)
#define WEFT_APART __declspec(noinline)
#define WEFT_RARE __declspec(noinline)
#endif

namespace weft::detail
{

[[noreturn]] WEFT_RARE inline void fail(int error, const char *what)
{
    std::system_error failure(-error, std::generic_category(), what);
#if WEFT_HAS_EXCEPTIONS
    throw std::system_error(failure);
#else
    fprintf(stderr, "%s\n", failure.what());
    std::abort();
#endif
}

// The first exception of any number of jobs. Its owner must end with `rethrow` or `forget`,
// which spares the usual path a destructor.
class first_exception
{
public:
    template <class F> void guard(F &&f) noexcept
    {
#if WEFT_HAS_EXCEPTIONS
        try {
            std::forward<F>(f)();
        } catch (...) {
            keep();
        }
#else
        std::forward<F>(f)();
#endif
    }

    bool thrown() const noexcept
    {
        return state_.load(std::memory_order_relaxed) != none;
    }

    void rethrow()
    {
        if (thrown())
            take_and_throw();
    }

    WEFT_RARE std::exception_ptr forget() noexcept
    {
        if (!claim(kept))
            return nullptr;
        auto *held = std::launder(reinterpret_cast<std::exception_ptr *>(exception_));
        std::exception_ptr taken = *held;
        held->~exception_ptr();
        state_.store(none, std::memory_order_release);
        return taken;
    }

private:
    enum state : unsigned char { none, changing, kept };

    bool claim(state from) noexcept
    {
        return state_.compare_exchange_strong(from, changing, std::memory_order_acquire);
    }

    WEFT_RARE void keep() noexcept
    {
        if (!claim(none))
            return;
        ::new (static_cast<void *>(exception_)) std::exception_ptr(std::current_exception());
        state_.store(kept, std::memory_order_release);
    }

    WEFT_RARE void take_and_throw()
    {
        if (std::exception_ptr taken = forget())
            std::rethrow_exception(taken);
    }

    alignas(std::exception_ptr) unsigned char exception_[sizeof(std::exception_ptr)];
    std::atomic<state> state_{none};
};

template <class F> using result_of = std::decay_t<std::invoke_result_t<F &>>;

// Room for what a function returns, be that nothing.
template <class T> class result
{
public:
    template <class F> void set_from(F &f)
    {
        if constexpr (std::is_void_v<T>)
            f(), value_.emplace();
        else
            value_.emplace(f());
    }

    T take(const char *what)
    {
        if (!value_)
            fail(-ECANCELED, what);
        return static_cast<T>(*std::exchange(value_, std::nullopt));
    }

private:
    std::optional<std::conditional_t<std::is_void_v<T>, bool, T>> value_;
};

template <class F> void invoke(void *f)
{
    (*static_cast<F *>(f))();
}

// A function on the stack of a caller who waits for it, as the C calls take it. A temporary
// that is plain data is copied, which spares the job a load. For a named one, `F` is a reference.
template <class F> struct call {
    std::conditional_t<std::is_trivially_copy_constructible_v<F>, F, F &> f;
    first_exception exception;

    explicit call(F &function) : f(function) {}

    static void run(void *self) noexcept
    {
        static_cast<call *>(self)->exception.guard(static_cast<call *>(self)->f);
    }
};

// Holds a queued job's function. Once taken, it is free again when it has no owner.
struct slot {
    alignas(std::max_align_t) unsigned char function[64 - sizeof(void *)];
    std::atomic<void *> owner;

    slot() noexcept {} // not `= default`, which could clear `function`

    static constexpr bool fits(size_t size, size_t alignment)
    {
        return size <= sizeof function && alignment <= alignof(std::max_align_t);
    }
};

// One caller at a time takes slots, going round them in turn; any job frees its own. When a round
// finds most of them taken, twice as many replace them, so memory follows the pending jobs.
class slots
{
public:
    slots() noexcept = default;
    slots(slot *begin, slot *end) noexcept : next_(begin), end_(end) {}

    // `first` and `count` are what the constructor was given.
    slot *take(void *owner, slot *first, size_t count)
    {
        if (next_ == end_)
            find_free(first, count);
        slot *taken = next_++;
        taken->owner.store(owner, std::memory_order_relaxed);
        return taken;
    }

    bool have_grown() const noexcept
    {
        return newest_;
    }

    void free() noexcept
    {
        while (newest_)
            delete std::exchange(newest_, newest_->older);
    }

private:
    struct block {
        std::unique_ptr<slot[]> begin;
        size_t count, passed; // taken slots that this round has passed
        block *older;
    };

    // Makes `next_` and `end_` the next run of free slots from `from` on, if there is one.
    bool find_run(slot *from, slot *limit) noexcept
    {
        auto is_free = [](slot &s) { return !s.owner.load(std::memory_order_acquire); };
        next_ = std::find_if(from, limit, is_free);
        end_ = std::find_if_not(next_, limit, is_free);
        if (newest_)
            newest_->passed += static_cast<size_t>(next_ - from);
        return next_ != end_;
    }

    WEFT_APART void find_free(slot *first, size_t count)
    {
        if (newest_) {
            first = newest_->begin.get();
            count = newest_->count;
            if (find_run(end_, first + count))
                return;
        }
        bool crowded = newest_ && 2 * std::exchange(newest_->passed, size_t{0}) >= count;
        if (!crowded && find_run(first, first + count))
            return;
        count = (std::max)(2 * count, size_t{32});
        std::unique_ptr<slot[]> added(new slot[count]);
        newest_ = new block{std::move(added), count, 0, newest_};
        next_ = newest_->begin.get();
        end_ = next_ + count;
    }

    slot *next_ = nullptr, *end_ = nullptr; // all of these are free
    block *newest_ = nullptr;
};

template <class Rep, class Period> int64_t deadline_in(std::chrono::duration<Rep, Period> time)
{
    double ns = std::chrono::duration<double, std::nano>(time).count();
    return ns > 4e18 ? WEFT_FOREVER : ns > 0 ? weft_now() + static_cast<int64_t>(ns) : 0;
}

// The integers from `begin` up to `end`, by their distance from `begin`.
template <class Begin, class End> struct indices {
    using index = std::common_type_t<Begin, End>;
    static_assert(std::is_integral_v<index>, "a loop runs over integers");

    indices(Begin begin, End end) : first(static_cast<uint64_t>(static_cast<index>(begin)))
    {
        bool any = static_cast<index>(begin) < static_cast<index>(end);
        uint64_t distance = any ? static_cast<uint64_t>(static_cast<index>(end)) - first : 0;
        count = static_cast<size_t>(distance);
        if (count != distance)
            fail(-EOVERFLOW, "weft: a loop of more than SIZE_MAX indices");
    }

    index operator[](size_t distance) const noexcept
    {
        return static_cast<index>(first + distance);
    }

    uint64_t first;
    size_t count;
};

} // namespace weft::detail

#endif
