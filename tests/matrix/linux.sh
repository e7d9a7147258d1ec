# shellcheck shell=bash
# The toolchains of the Linux cells.

need_gcc() {
    need gcc:gcc g++:g++
}

need_clang() {
    need_gcc
    need clang-14:clang-14 ld.lld-14:lld-14 llvm-ar-14:llvm-14
}

# build_with C_COMPILER CXX_COMPILER FLAGS [CMAKE_OPTION...] uses just these flags, in all languages.
build_with() {
    c_build -DCMAKE_BUILD_TYPE=None -DCMAKE_C_COMPILER="$1" -DCMAKE_CXX_COMPILER="$2" \
        -DCMAKE_{C,CXX,ASM}_FLAGS="$3" "${@:4}"
}

# What distributions build their packages with, at its strongest.
hardening() {
    echo -fstack-protector-all -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -fstack-clash-protection
}
