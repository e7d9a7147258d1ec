# shellcheck shell=bash
# The steps of the cells that run under a sanitizer or valgrind.
: "${cell_dir:?}"
. tests/matrix/linux.sh

export NCONT_TEST_SLOW=1 ASAN_OPTIONS=detect_stack_use_after_return=1

need_clang_sanitizers() {
    need_clang
    need /usr/share/doc/libclang-rt-14-dev:libclang-rt-14-dev
}

# says TEXT COMMAND... passes if the command prints the text, however it exits.
says() {
    local output
    output=$("${@:2}" 2>&1) || true
    [[ $output == *"$1"* ]] && return
    echo "$output"
    return 1
}

# reports FAULT TEXT [TOOL...] checks that a planted fault is still caught.
reports() {
    cmake --build "$cell_dir/c" --target planted -- --quiet
    check says "$2" "${@:3}" "$cell_dir/c/tests/planted" "$1"
}

reports_address_faults() {
    reports none 'total 138'
    reports local-overflow stack-buffer-overflow
    reports heap-overflow heap-buffer-overflow
    reports signed-overflow 'signed integer overflow'
}

reports_races() {
    reports none 'total 138'
    reports race 'data race'
}
