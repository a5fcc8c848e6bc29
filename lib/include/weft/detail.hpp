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
#define WEFT_RARE __attribute__((noinline, cold))
#else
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

// The first exception of any number of jobs.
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
        exception_ = std::current_exception();
        state_.store(kept, std::memory_order_release);
    }

    WEFT_RARE void take_and_throw()
    {
        if (!claim(kept))
            return;
        std::exception_ptr taken = std::exchange(exception_, nullptr);
        state_.store(none, std::memory_order_release);
        std::rethrow_exception(taken);
    }

    std::exception_ptr exception_;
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

// A function on the stack of a caller who waits for it, as the C calls take it.
template <class F> struct call {
    F &f;
    first_exception exception{};

    static void run(void *self) noexcept
    {
        static_cast<call *>(self)->exception.guard(static_cast<call *>(self)->f);
    }
};

template <class F> call(F &) -> call<F>;

// Holds a queued job's function. It is free while it has no owner.
struct slot {
    alignas(std::max_align_t) unsigned char function[64 - sizeof(void *)];
    std::atomic<void *> owner{nullptr};

    static constexpr bool fits(size_t size, size_t alignment)
    {
        return size <= sizeof function && alignment <= alignof(std::max_align_t);
    }
};

// One caller at a time takes slots, going round them in turn; any job frees its own. They
// double when a round finds most of them taken, so memory follows the jobs that are pending.
class slots
{
public:
    slots(slot *first, size_t count) noexcept
        : next_(first), end_(first + count), first_{first, count, nullptr}
    {
    }

    ~slots()
    {
        if (first_.more)
            free_blocks();
    }

    slots(const slots &) = delete;
    slots &operator=(const slots &) = delete;

    slot &take(void *owner)
    {
        if (next_ == end_ && !first_.more && taken_ == 0)
            next_ = first_.begin;
        if (next_ == end_ || next_->owner.load(std::memory_order_acquire))
            find_free();
        next_->owner.store(owner, std::memory_order_relaxed);
        return *next_++;
    }

private:
    struct block {
        slot *begin;
        size_t count;
        block *more;
    };

    WEFT_RARE void find_free()
    {
        for (;; next_++, taken_++) {
            while (next_ == end_)
                enter(at_->more ? at_->more : end_round());
            if (!next_->owner.load(std::memory_order_acquire))
                return;
        }
    }

    block *end_round()
    {
        size_t count = 0;
        for (const block *each = &first_; each; each = each->more)
            count += each->count;
        if (2 * std::exchange(taken_, 0) < count)
            return &first_;
        count = (std::max)(count, size_t{16});
        std::unique_ptr<slot[]> added(new slot[count]);
        at_->more = new block{added.get(), count, nullptr};
        (void)added.release();
        return at_->more;
    }

    void enter(block *next) noexcept
    {
        at_ = next;
        next_ = next->begin;
        end_ = next->begin + next->count;
    }

    WEFT_RARE void free_blocks() noexcept
    {
        for (block *each = first_.more; each;) {
            delete[] each->begin;
            delete std::exchange(each, each->more);
        }
    }

    slot *next_, *end_;
    size_t taken_ = 0; // that this round has passed
    block first_;
    block *at_ = &first_;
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
