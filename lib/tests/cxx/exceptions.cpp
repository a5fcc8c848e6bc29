// A plugin for host.c, which waits in handlers and in destructors. With NO_HEADER it knows
// nothing of the library, as when a host wraps the waits in an interface of its own.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>

#ifndef NO_HEADER
#include <weft.h>
#endif

namespace
{

void require(bool condition, const char *what)
{
    if (!condition) {
        std::fprintf(stderr, "wrong: %s\n", what);
        std::_Exit(1);
    }
}

void (*waitInside)(int);

struct WaitsWhenDestroyed {
    int way, inFlight;
    ~WaitsWhenDestroyed()
    {
        waitInside(way);
        require(std::uncaught_exceptions() == inFlight, "the count of uncaught exceptions");
    }
};

void requireRethrows(const std::string &text)
{
    try {
        throw;
    } catch (const std::exception &again) {
        require(text == again.what(), "a job rethrew another's exception");
    }
}

} // namespace

extern "C" void throw_and_wait(int number)
{
    require(!std::current_exception() && std::uncaught_exceptions() == 0, "a job's clean start");
    std::string text = "the exception of the job with number " + std::to_string(number);
    try {
        [[maybe_unused]] WaitsWhenDestroyed unwound{number, 1};
        throw std::runtime_error(text);
    } catch (const std::exception &outer) {
        waitInside(number + 1);
        try {
            throw std::logic_error("inner");
        } catch (...) {
            waitInside(number + 2);
            requireRethrows("inner");
        }
        require(text == outer.what(), "a job's exception was freed");
        requireRethrows(text);
    }
    require(!std::current_exception(), "an exception outlived its handler");
}

extern "C" void set_wait(void (*wait)(int))
{
    waitInside = wait;
}
