# shellcheck shell=bash
# Linux x64, clang -O2 with ThinLTO, shared
. tests/matrix/linux.sh

cell_prepare() {
    need_clang
}

cell_test() {
    build_with clang-14 clang++-14 "-O2 -flto=thin" -DBUILD_SHARED_LIBS=ON \
        -DCMAKE_{EXE,SHARED}_LINKER_FLAGS=-fuse-ld=lld-14
    c_tests
    binary_tests
}
