# shellcheck shell=bash
# valgrind's memcheck, with the library as it is released
. tests/matrix/sanitizers.sh

cell_prepare() {
    need_gcc
    need valgrind:valgrind
}

cell_test() {
    # Children abort on purpose, and so leak.
    local memcheck=(valgrind --quiet --fair-sched=yes --leak-check=full --child-silent-after-fork=yes
        --px-default=allregs-at-mem-access)
    build_with gcc g++ '-O2 -g1' -DNCONT_TEST_LAUNCHER="$(IFS=';' && echo "${memcheck[*]}")"
    # One suite writes to forbidden memory, and the other abandons frames that have allocated.
    c_tests --exclude-regex '^(handlers_posix|overflow)$'
    check "${memcheck[@]}" --leak-check=no --error-exitcode=1 "$cell_dir/c/tests/suites" overflow
    reports none 'total 138' "${memcheck[@]}"
    reports undefined-local uninitialised "${memcheck[@]}"
    reports heap-overflow 'Invalid write' "${memcheck[@]}"
}
