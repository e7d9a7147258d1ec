/* The C++ forms of call_in_stack. */
#include "whereabouts.h"

#include <NativeContinuation.h>
#include <call_in_stack.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace {

CALLED int add(int a, int b) {
    note_stack();
    return a + b;
}

CALLED double blend(signed char a, float b, int64_t c, double d, const int &e) noexcept {
    note_stack();
    return a + static_cast<double>(b) * static_cast<double>(c) + d + e;
}

CALLED int64_t six(int a, int b, int c, int d, int e, int64_t f) {
    note_stack();
    return a + 2 * b + 3 * c + 4 * d + 5 * e + f;
}

CALLED long double __stdcall third(long double value) {
    note_stack();
    return value / 3;
}

TEST(functions_take_and_return_scalars) {
    static_assert(std::is_same_v<decltype(IN_BUFFER(blend, 1, 2, 3, 4, 5)), double>);
    CHECK_IN_BUFFER(IN_BUFFER(add, 1, 2) == 3);
    CHECK_IN_BUFFER(IN_BUFFER(&add, 1.5, 'a') == 98);
    CHECK_IN_BUFFER(IN_BUFFER(blend, -1, 0.5, 6, 10, 100L) == 112);
    CHECK_IN_BUFFER(IN_BUFFER(six, 1, 2, 3, 4, 5, INT64_C(1) << 40) == 55 + (INT64_C(1) << 40));
    CHECK_IN_BUFFER(IN_BUFFER(third, 4.5) == 1.5L);
    IN_BUFFER(note_stack);
    CHECK(ran_in(scratch, sizeof scratch));
}

TEST(a_function_may_be_variadic_or_take_forty_arguments) {
    char text[32];
    CHECK_EQ(IN_BUFFER(snprintf, text, sizeof text, "%s %d %.1f", "all", 7, 2.5F), 9);
    CHECK_EQ(strcmp(text, "all 7 2.5"), 0);
    auto sum = [](auto... values) { return note_stack(), (values + ...); };
    CHECK_IN_BUFFER(IN_BUFFER(sum, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18,
                              19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35,
                              36, 37, 38, 39, 0.5) == 780.5);
}

TEST(arguments_are_evaluated_once_and_may_nest) {
    int n = 1;
    CHECK_IN_BUFFER(IN_BUFFER(add, n++, IN_BUFFER(add, 10, IN_BUFFER(add, 20, 30))) == 61);
    CHECK_EQ(n, 2);
}

TEST(a_lambda_is_called_in_place) {
    auto counter = [count = 0, owned = std::make_unique<int>(10)](int step) mutable {
        note_stack();
        return count += step * *owned;
    };
    CHECK_IN_BUFFER(IN_BUFFER(counter, 1) == 10);
    CHECK_IN_BUFFER(IN_BUFFER(counter, 2) == 30);
    CHECK_IN_BUFFER(IN_BUFFER(std::move(counter), 3) == 60);
} /* NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it misses the capture's destructor */

struct shape {
    int sides = 3;
    virtual ~shape() = default;
    virtual std::string name(const std::string &prefix) const = 0;
    int grow(int more) noexcept {
        note_stack();
        return sides += more;
    }
};

struct square : shape {
    std::string name(const std::string &prefix) const override {
        note_stack();
        return prefix + "square";
    }
};

TEST(member_pointers_take_an_object_or_a_pointer) {
    auto owner = std::make_unique<square>();
    CHECK_IN_BUFFER(IN_BUFFER(&shape::grow, *owner, 1) == 4);
    CHECK_IN_BUFFER(IN_BUFFER(&shape::grow, owner.get(), 1) == 5);
    CHECK_IN_BUFFER(IN_BUFFER(&shape::name, owner, "a ") == "a square");
    CHECK(&IN_BUFFER(&shape::sides, *owner) == &owner->sides);
}

CALLED int &larger(int &a, int &b) {
    note_stack();
    return a > b ? a : b;
}

TEST(references_go_in_and_out) {
    int a = 1, b = 2;
    CHECK_IN_BUFFER(&IN_BUFFER(larger, a, b) == &b);
    CHECK_IN_BUFFER(&IN_BUFFER(larger, std::ref(b), a) == &b);
    std::string text = "kept";
    auto pass = [](std::string &&given) -> std::string && {
        return note_stack(), std::move(given);
    };
    std::string &&same = IN_BUFFER(pass, std::move(text));
    CHECK_IN_BUFFER(std::addressof(same) == std::addressof(text) && same == "kept");
}

struct tracked {
    static inline int alive, copies;
    tracked() {
        alive++;
    }
    tracked(const tracked &) {
        alive++, copies++;
    }
    tracked(tracked &&) noexcept {
        alive++;
    }
    ~tracked() {
        alive--;
    }
};

CALLED std::unique_ptr<int> doubled(std::unique_ptr<int> number) {
    note_stack();
    *number *= 2;
    return number;
}

TEST(values_are_moved_and_destroyed_once) {
    CHECK_IN_BUFFER(*IN_BUFFER(doubled, std::make_unique<int>(21)) == 42);
    {
        auto pass = [](tracked given) { return given; };
        tracked first = IN_BUFFER(pass, tracked{});
        CHECK(tracked::alive == 1 && tracked::copies == 0);
        tracked second = IN_BUFFER(pass, first);
        CHECK(tracked::alive == 2 && tracked::copies == 1);
    }
    CHECK_EQ(tracked::alive, 0);
}

static_assert(noexcept(IN_BUFFER(blend, 1, 2, 3, 4, 5)) && !noexcept(IN_BUFFER(add, 1, 2)));
static_assert(noexcept(call_in_stack_safe(scratch, &shape::grow, std::declval<shape &>(), 1)));

TEST(an_array_is_a_buffer) {
    uint64_t local[8192];
    static std::array<char, 65536> boxed;
    CHECK_IN_BUFFER(call_in_stack(scratch, add, 1, 2) == 3);
    CHECK(call_in_stack_safe(local, add, 1, 2) == 3 && ran_in(local, sizeof local));
    CHECK(call_in_stack(boxed, [] { return add(1, 2); }) == 3 && ran_in(&boxed, sizeof boxed));
}

CALLED int descend(int depth) {
    volatile int mine = depth;
    CHECK_IN_BUFFER(add(1, 2) == 3);
    if (!depth)
        return 0;
    return (depth % 2 ? call_in_stack_safe(scratch, sizeof scratch, descend, depth - 1)
                      : call_in_stack_safe(scratch, [=] { return descend(depth - 1); })) +
           mine;
}

TEST(the_safe_templates_switch_once_and_then_stay) {
    CHECK_EQ(call_in_stack_safe(scratch, descend, 20), 210);
}

/* Exceptions */

CALLED int throw_number(int number) {
    note_stack();
    tracked unwound;
    throw std::out_of_range(std::to_string(number));
}

/* Has no cleanup, so an exception passes without its knowing. */
CALLED void with_a_guarded_local(const std::function<void()> &call) {
    char text[200];
    snprintf(text, sizeof text, "%p", static_cast<void *>(text));
    call();
    CHECK(!text[0]);
}

/* Would meet any marks that AddressSanitizer had kept for the unwound frames. */
CALLED void reuse_the_stack() {
    size_t size = 4096 + static_cast<size_t>(test_scale(1, 2));
    void *(*volatile fill)(void *, int, size_t) = memset;
    fill(__builtin_alloca(size), 0, size);
}

void check_throws(const std::function<void()> &call) {
    int caught = 0;
    for (int i = 0; i < 3; i++) {
        try {
            with_a_guarded_local(call);
        } catch (const std::out_of_range &error) {
            caught += error.what() == std::string("7");
        }
        reuse_the_stack();
    }
    CHECK(caught == 3 && tracked::alive == 0 && std::uncaught_exceptions() == 0);
}

TEST(an_exception_reaches_the_caller) {
    check_throws([] { IN_BUFFER(throw_number, 7); });
    CHECK(ran_in(scratch, sizeof scratch));
    check_throws(
        [] { IN_BUFFER([] { return std::string(50, static_cast<char>(throw_number(7))); }); });
    CHECK(ran_in(scratch, sizeof scratch));
}

TEST(an_exception_passes_through_nested_buffers_above_and_below) {
    char local[128 * 1024];
    check_throws([&] { call_in_stack(local, throw_number, 7); });
    CHECK(ran_in(local, sizeof local));
    check_throws([&] {
        IN_BUFFER([&] {
            tracked between;
            call_in_stack(local, [&] { call_in_stack_safe(local, throw_number, 7); });
        });
    });
    CHECK(ran_in(local, sizeof local));
}

TEST(a_try_block_and_a_large_frame_work_inside) {
    IN_BUFFER([] {
        volatile char large[100 * 1024];
        large[0] = large[sizeof large - 1] = 1;
        check_throws([] { throw_number(7); });
        CHECK_IN_BUFFER(large[0] == 1);
    });
}

TEST(a_search_goes_on_after_an_exception) {
    auto body = [](void *) {
        ncont_choose(2);
        check_throws([] { IN_BUFFER(throw_number, 7); });
        ncont_choose(3);
        ncont_emit(nullptr, 0);
    };
    CHECK_EQ(test_search(body, nullptr, nullptr).solutions, 6);
}

} // namespace

extern "C" void call_from_c(void (*fn)());

namespace {

ABORT_TEST(an_exception_terminates_at_the_c_macro, "terminated") {
    std::set_terminate([] {
        fputs("terminated\n", stderr);
        std::_Exit(1);
    });
    try {
        call_from_c([] { throw_number(7); });
    } catch (...) {
    }
}

/* Library stacks */

TEST(a_library_stack_serves_as_a_buffer_does) {
    ncont_stack *stack;
    CHECK_OK(ncont_stack_create(&stack, 1 << 20));
    CHECK_EQ(*call_in_stack(stack, doubled, std::make_unique<int>(4)), 8);
    const ncont_bounds bounds = call_in_stack(stack, ncont_stack_current_bounds);
    CHECK(bounds.low == ncont_stack_bounds(stack).low);
    CHECK(ran_in(bounds.low, static_cast<size_t>(bounds.high - bounds.low)));
    check_throws([&] { call_in_stack(stack, throw_number, 7); });
    std::string refusal;
    try {
        call_in_stack(stack, [&] { call_in_stack(stack, add, 1, 2); });
    } catch (const std::logic_error &error) {
        refusal = error.what();
    }
    CHECK_CONTAINS(refusal.c_str(), "in use");
    ncont_stack_destroy(stack);
}

TEST(a_pooled_stack_is_large_enough_and_goes_back_after_an_exception) {
    const ncont::pooled_stack pooled{size_t{16} << 20};
    CHECK(call_in_stack(pooled, ncont_stack_remaining) > pooled.size - 65536);
    const char *first = call_in_stack(pooled, ncont_stack_current_bounds).low;
    check_throws([&] { call_in_stack(pooled, throw_number, 7); });
    CHECK(ran_in(first, pooled.size + 65536));
    CHECK(call_in_stack(pooled, ncont_stack_current_bounds).low == first);
    bool refused = false;
    try {
        call_in_stack(ncont::pooled_stack{0}, add, 1, 2);
    } catch (const std::logic_error &) {
        refused = true;
    }
    CHECK(refused);
}

/* Refusals */

struct large {
    char bytes[100000];
};
large sample;

TEST(a_reference_takes_no_room) {
    CHECK_EQ(call_in_stack(
                 scratch, 65536, [](const large &given) { return given.bytes[1]; }, sample),
             0);
}

ABORT_TEST(a_buffer_too_small_for_a_value_aborts, "call_in_stack: a buffer of 65536 bytes is too") {
    call_in_stack(
        scratch, 65536, [](large given) { return given.bytes[1]; }, sample);
}

ABORT_TEST(a_template_refuses_a_null_buffer, "call_in_stack_safe: the buffer is null") {
    call_in_stack_safe(nullptr, 65536, add, 1, 2);
}

ABORT_TEST(a_null_member_pointer_aborts, "call_in_stack: the function is null") {
    IN_BUFFER(static_cast<int (shape::*)(int)>(nullptr), square{}, 1);
}

ABORT_TEST(a_choice_inside_a_template_aborts,
           "ncont_choose: must be called from the body of a search, not") {
    auto body = [](void *) {
        char local[65536];
        call_in_stack(local, ncont_choose, 2);
    };
    test_search(body, nullptr, nullptr);
}

} // namespace
