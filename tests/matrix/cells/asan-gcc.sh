# shellcheck shell=bash
# ASan and UBSan, gcc, in the library and the program; Go with -asan
. tests/matrix/sanitizers.sh

cell_prepare() {
    need_gcc
    need_go
}

cell_test() {
    # With AVX, the library's own C clears the upper lanes of vectors that it must keep.
    build_with gcc g++ '-O1 -g1 -mavx -fsanitize=address,undefined'
    c_tests
    reports_address_faults
    CGO_CFLAGS='-O1 -g1' go_packages=./gobind go_tests -asan -short
}
