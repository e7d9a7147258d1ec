/* How the C++ classes report a status. */
#ifndef NCONT_ERROR_HPP
#define NCONT_ERROR_HPP

#include "status.h"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <type_traits>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define NCONT_HAS_EXCEPTIONS_
#endif

namespace ncont {

/* what() is the cause, as ncont_last_error gave it. Without exceptions the program prints that, and
   aborts. */
class error : public std::runtime_error {
  public:
    error(ncont_status status, const char *cause) : std::runtime_error(cause), code(status) {}
    ncont_status status() const noexcept {
        return code;
    }

  private:
    ncont_status code;
};

namespace detail {

[[noreturn]] inline void abort_with(const char *rule) noexcept {
    std::fprintf(stderr, "ncont: %s\n", rule);
    std::fflush(stderr);
    std::abort();
}

[[noreturn]] inline void throw_error(ncont_status status, const char *cause) {
#ifdef NCONT_HAS_EXCEPTIONS_
    throw error(status, cause);
#else
    (void)status;
    abort_with(cause);
#endif
}

inline ncont_status checked(ncont_status status) {
    if (status < 0)
        throw_error(status, ncont_last_error());
    return status;
}

/* Of the kinds of callable that can be. */
template <class F> bool is_null(const F &callable) {
    if constexpr (std::is_pointer_v<F> || std::is_member_pointer_v<F>)
        return callable == nullptr;
    else
        return false;
}

} // namespace detail
} // namespace ncont

#endif
