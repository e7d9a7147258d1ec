# shellcheck shell=bash
# TSan, gcc, in the program alone
. tests/matrix/sanitizers.sh

cell_prepare() {
    need_gcc
}

cell_test() {
    build_with gcc g++ '-O1 -g1' -DNCONT_PROGRAM_FLAGS=-fsanitize=thread
    c_tests
    reports_races
}
