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

need_x86() {
    need i686-linux-gnu-g++:g++-i686-linux-gnu /lib/ld-linux.so.2:libc6:i386 \
        /usr/lib/i386-linux-gnu/libstdc++.so.6:libstdc++6:i386
}

# build_for_x86 FLAGS [CMAKE_OPTION...]
build_for_x86() {
    c_build --toolchain "$PWD/tests/toolchains/linux-x86.cmake" -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_{C,CXX,ASM}_FLAGS="$1" "${@:2}"
}

need_arm64() {
    need aarch64-linux-gnu-g++:g++-aarch64-linux-gnu qemu-aarch64:qemu-user
}

# on_arm64 CPU_MODEL makes the later steps build for arm64, and run under qemu.
on_arm64() {
    export GOARCH=arm64 CC=aarch64-linux-gnu-gcc QEMU_LD_PREFIX=/usr/aarch64-linux-gnu \
        QEMU_CPU=$1 NCONT_TEST_SLOW=1
}

# build_for_arm64 takes the arguments of build_with.
build_for_arm64() {
    build_with "$@" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
        -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64
}

# Inspects the library that c_build made.
binary_tests() {
    local property
    for property in stack_is_not_executable claims_only_protections_that_it_has \
        exports_only_public_symbols never_binds_lazily; do
        check tests/building/binaries "${cell_dir:?}/c" "$property"
    done
}

go_tests_on_ucontext() {
    CGO_CPPFLAGS=-DNCONT_BACKEND_UCONTEXT CGO_LDFLAGS=-lm go_tests -short
}
