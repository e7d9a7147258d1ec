/* Part of <ncont/ncont.hpp>: giving code on another stack exceptions of its own. Not for direct
 * use. */
#ifndef NCONT_EXCEPTION_STATE_HPP
#define NCONT_EXCEPTION_STATE_HPP

#include "error.hpp"

#include <utility>

#if defined(NCONT_HAS_EXCEPTIONS_) && defined(_MSC_VER)
extern "C" void **__cdecl __current_exception();
extern "C" void **__cdecl __current_exception_context();
extern "C" int *__cdecl __processing_throw();
#endif

namespace ncont::detail {

/* What the C++ runtime keeps for each thread: the exceptions that are being handled, and how many
   are being thrown. */
struct exception_state;

#if !defined(NCONT_HAS_EXCEPTIONS_)

struct exception_state {
    void swap_with_thread() noexcept {}
};

#elif defined(_MSC_VER)

struct exception_state {
    void *exception = nullptr;
    void *context = nullptr;
    int uncaught = 0;

    void swap_with_thread() noexcept {
        std::swap(exception, *__current_exception());
        std::swap(context, *__current_exception_context());
        std::swap(uncaught, *__processing_throw());
    }
};

#else

/* Under a name of its own, since libraries differ on whether and how <cxxabi.h> declares it. */
#define NCONT_SYMBOL_(prefix, name) NCONT_QUOTED_(prefix) name
#define NCONT_QUOTED_(text) #text
exception_state *exception_state_of_thread() noexcept
    __asm__(NCONT_SYMBOL_(__USER_LABEL_PREFIX__, "__cxa_get_globals"));

/* The Itanium C++ ABI's __cxa_eh_globals. */
struct exception_state {
    void *caught = nullptr;
    unsigned uncaught = 0;

    void swap_with_thread() noexcept {
        auto *find = &exception_state_of_thread;
        __asm__ volatile("" : "+r"(find)); /* or the answer may be kept across a change of thread */
        exception_state *thread = find();
        std::swap(caught, thread->caught);
        std::swap(uncaught, thread->uncaught);
    }
};

#endif

} // namespace ncont::detail

#endif
