# shellcheck shell=bash
# The steps that a cell is made of. One that fails is counted, and the cell goes on.
: "${cell_dir:?}"

# tally WHAT PASSED FAILED STATUS records a step. Running no test is a failure.
tally() {
    local failed=$3
    if ((failed == 0 && ($4 != 0 || $2 == 0))); then
        echo "FAILED: $1 did not finish, or ran no test"
        failed=1
    fi
    echo "$2 $failed" >>"$cell_dir/tally"
}

# Prints how many lines of the last step's output match.
count_lines() {
    grep -cE -- "$1" "$cell_dir/step.log" || true
}

# c_build CMAKE_OPTION... builds the library, tests and examples in $cell_dir/c, or ends the cell.
c_build() {
    # CMake forgets no option, and drops all of them when the compiler changes.
    local options="$* ${CC-} ${CXX-}"
    [[ -f $cell_dir/options && $(<"$cell_dir/options") == "$options" ]] || rm -rf "$cell_dir/c"
    echo "$options" >"$cell_dir/options"
    cmake -S . -B "$cell_dir/c" -G Ninja --log-level=WARNING -DNCONT_WERROR=ON "$@"
    cmake --build "$cell_dir/c" --parallel "$(nproc)" -- --quiet
}

# c_tests [CTEST_OPTION...] runs what c_build made.
c_tests() {
    local status=0
    ctest --test-dir "$cell_dir/c" --output-on-failure "$@" 2>&1 | tee "$cell_dir/step.log" ||
        status=$?
    tally ctest "$(count_lines ' Test +#[0-9]+: .* Passed ')" \
        "$(count_lines ' Test +#[0-9]+: .*\*\*\*')" "$status"
}

# go_tests [GO_TEST_OPTION...] tests $go_packages, by default all. Set GOARCH, CC and the like
# in front of the call.
go_tests() {
    local status=0 packages
    read -ra packages <<<"${go_packages:-./...}"
    # Go's own flags for C have -g, which takes time. The linters run vet.
    CGO_ENABLED=1 CGO_CFLAGS=${CGO_CFLAGS--O2} go test -v -count=1 -vet=off -timeout=10m "$@" \
        "${packages[@]}" >"$cell_dir/step.log" 2>&1 || status=$?
    grep -vE '^ *(=== |--- PASS)' "$cell_dir/step.log" || true
    tally 'go test' "$(count_lines '^--- PASS')" "$(count_lines '^--- FAIL')" "$status"
}

# check COMMAND... is one more test, which passes if the command does.
check() {
    if "$@"; then
        tally "$*" 1 0 0
    else
        echo "FAILED: $*"
        tally "$*" 0 1 0
    fi
}
