# shellcheck shell=bash
# Linux x64, ucontext, clang -O0, shared; Go
. tests/matrix/linux.sh

cell_prepare() {
    need_clang
    need_go
}

cell_test() {
    build_with clang-14 clang++-14 -O0 -DNCONT_BACKEND=ucontext -DBUILD_SHARED_LIBS=ON
    NCONT_TEST_SLOW=1 c_tests
    binary_tests
    CC=clang-14 go_tests_on_ucontext
}
