# shellcheck shell=bash
# Linux x64 under qemu, on a Nehalem, which lacks AVX; gcc -O2, static; C only
. tests/matrix/linux.sh

cell_prepare() {
    need_gcc
    need qemu-x86_64:qemu-user
}

cell_test() {
    build_with gcc g++ -O2 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=x86_64 \
        -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-x86_64 -DNCONT_TESTS_IN_C_ONLY=ON
    QEMU_CPU=Nehalem NCONT_TEST_SLOW=1 c_tests
    binary_tests
}
