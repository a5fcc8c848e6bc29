// The C++ layer: a group, a job with a result, a loop, a reduction, and an exception.
#include <weft.hpp>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

static std::vector<float> load(const std::string &name)
{
    if (name != "heights")
        throw std::runtime_error("there is no asset " + name);
    std::vector<float> heights(100000);
    weft::parallel_for(0, heights.size(), [&](size_t i) { heights[i] = float(i % 100); });
    return heights;
}

static double meanHeight()
{
    weft::future loading([] { return load("heights"); });
    try {
        weft::group extras;
        for (const char *name : {"heights", "clouds"})
            extras.run([name] { load(name); });
        extras.wait();
    } catch (const std::runtime_error &error) {
        std::printf("going on without extras: %s\n", error.what());
    }
    std::vector<float> heights = loading.get();
    double sum =
        weft::parallel_reduce(0, heights.size(), 0.0, [&](size_t i) { return heights[i]; });
    return sum / double(heights.size());
}

int main()
try {
    weft::scheduler scheduler;
    double mean = scheduler.run(meanHeight);
    std::printf("the mean height is %g\n", mean);
    return mean == 49.5 ? 0 : 1;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
