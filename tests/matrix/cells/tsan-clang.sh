# shellcheck shell=bash
# TSan, clang, in the library and the program
. tests/matrix/sanitizers.sh

cell_prepare() {
    need_clang_sanitizers
}

cell_test() {
    build_with clang-14 clang++-14 '-O1 -g1 -fsanitize=thread'
    c_tests
    reports_races
}
