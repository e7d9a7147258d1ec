/* Part of <ncont/coro.hpp>: all of a C++ coroutine that does not depend on its types. Not for
   direct use. */
#ifndef NCONT_CORO_STATE_HPP
#define NCONT_CORO_STATE_HPP

#include "coro.h"
#include "exception_state.hpp"

#include <exception>
#include <utility>

namespace ncont::detail {

/* Thrown by a yield, to unwind a coroutine that is being destroyed. */
struct coro_unwinding {};

/* Each switch carries this object's address, to show that the other side is the one expected. */
class coro_state {
  public:
    coro_state(const coro_state &) = delete;
    coro_state &operator=(const coro_state &) = delete;
    virtual ~coro_state() {
        ncont_coro_destroy(handle);
    }

    /* Unwinds while the body and what it holds are still there. */
    struct deleter {
        void operator()(coro_state *state) const noexcept {
            state->unwind();
            delete state;
        }
    };

    /* Returns whether it yielded. */
    bool resume() {
        bool has_yielded = checked(enter()) == NCONT_YIELDED;
        if (!has_yielded && thrown)
            std::rethrow_exception(std::exchange(thrown, nullptr));
        return has_yielded;
    }

    void yield() {
        if (is_unwinding)
            swallowed();
        if (ncont_coro_yield(this) != this)
            strayed();
#ifdef NCONT_HAS_EXCEPTIONS_
        if (is_unwinding)
            throw coro_unwinding();
#endif
    }

    ncont_coro *handle = nullptr;

  protected:
    explicit coro_state(const ncont_coro_options &options) {
        checked(ncont_coro_create(&handle, start, &options));
    }

  private:
    virtual void run() = 0;

    [[noreturn]] static void swallowed() noexcept {
        abort_with("~coroutine: a catch (...) must rethrow the exception that unwinds a coroutine");
    }

    [[noreturn]] static void strayed() noexcept {
        abort_with("coroutine: it may switch only by its own resume and its own yielder");
    }

    static void *start(void *self) noexcept {
        auto *state = static_cast<coro_state *>(self);
#ifdef NCONT_HAS_EXCEPTIONS_
        try {
            state->run();
        } catch (const coro_unwinding &) {
            return self;
        } catch (...) {
            state->thrown = std::current_exception();
        }
#else
        state->run();
#endif
        if (state->is_unwinding)
            swallowed();
        return self;
    }

    /* If the resume is refused, the two swaps cancel. */
    ncont_status enter() noexcept {
        void *out;
        exceptions.swap_with_thread();
        ncont_status status = ncont_coro_resume(handle, this, &out);
        exceptions.swap_with_thread();
        if (status >= 0 && out != this)
            strayed();
        return status;
    }

    void unwind() noexcept {
        ncont_coro_state now = ncont_coro_status(handle);
        if (now == NCONT_CORO_RUNNING)
            abort_with("~coroutine: the coroutine is running");
#ifdef NCONT_HAS_EXCEPTIONS_
        is_unwinding = now == NCONT_CORO_SUSPENDED;
        if (is_unwinding)
            enter();
#endif
    }

    exception_state exceptions; /* its own while it is suspended, and else its resumer's */
    std::exception_ptr thrown;
    bool is_unwinding = false;
};

} // namespace ncont::detail

#endif
