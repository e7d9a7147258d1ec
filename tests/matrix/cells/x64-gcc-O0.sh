# shellcheck shell=bash
# Linux x64, gcc -O0, shared
. tests/matrix/linux.sh

cell_prepare() {
    need_gcc
}

cell_test() {
    build_with gcc g++ -O0 -DBUILD_SHARED_LIBS=ON
    NCONT_TEST_SLOW=1 c_tests
    binary_tests
}
