// A generator, a coroutine and two searches.
#include <ncont/ncont.hpp>

#include <array>
#include <cstdio>

static void print_fibonacci_numbers() {
    ncont::generator<int> fibonacci([](auto &yield) {
        for (int a = 1, b = 1;; a = std::exchange(b, a + b))
            yield(a);
    });
    for (int number : fibonacci) {
        if (number > 20)
            break;
        std::printf("%d ", number);
    }
    std::puts("");
}

static void print_running_means() {
    ncont::coroutine<double, int, int> mean([](auto &yield, int value) {
        int count = 0;
        for (double total = 0; value >= 0; value = yield(total / ++count))
            total += value;
        return count;
    });
    for (int value : {2, 4, -1})
        if (std::optional<double> so_far = mean.resume(value))
            std::printf("mean %g\n", *so_far);
    std::printf("%d values\n", mean.result());
}

static void print_triples(size_t limit) {
    using triple = std::array<size_t, 3>;
    ncont::search<triple> triples([limit](auto emit) {
        size_t z = ncont_choose(limit + 1), y = ncont_choose(z), x = ncont_choose(y);
        if (x * x + y * y == z * z)
            emit({x, y, z});
    });
    triples.run([](const triple &sides) {
        std::printf("%d %d %d\n", int(sides[0]), int(sides[1]), int(sides[2]));
    });
}

static void catch_from_a_search() {
    ncont_search_options options{};
    options.workers = NCONT_ALL_CORES;
    ncont::search search(
        [] {
            if (size_t number = ncont_choose(100); number * number == 36)
                throw int(number);
        },
        options);
    try {
        search.run();
    } catch (int number) {
        std::printf("caught %d\n", number);
    }
}

int main() try {
    print_fibonacci_numbers();
    print_running_means();
    print_triples(10);
    catch_from_a_search();
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
