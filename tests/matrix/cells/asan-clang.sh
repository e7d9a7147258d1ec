# shellcheck shell=bash
# ASan and UBSan, clang, in the program alone; SafeStack is refused
. tests/matrix/sanitizers.sh

cell_prepare() {
    need_clang_sanitizers
}

cell_test() {
    build_with clang-14 clang++-14 '-O2 -g1' -DNCONT_PROGRAM_FLAGS=-fsanitize=address,undefined
    c_tests
    reports_address_faults
    clang-14 -fsanitize=safe-stack -Inative/include tests/sanitizers/safe_stack.c \
        "$cell_dir/c/libncont.a" -o "$cell_dir/safe-stack"
    check "$cell_dir/safe-stack"
}
