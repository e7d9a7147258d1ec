# shellcheck shell=bash
# Sourced by the test and lint scripts.

# need COMMAND:PACKAGE... installs the Debian package of each missing command, or names it.
# A COMMAND that starts with / is a file. A PACKAGE may end in :i386.
need() {
    if ((EUID == 0)) && command -v apt-get >/dev/null; then
        # The linters and the tests may both be installing, and half a package must not count.
        { flock 9 && with_missing install_packages "$@"; } 9</var/lib/dpkg
    else
        with_missing name_packages "$@"
    fi
}

# with_missing ACTION COMMAND:PACKAGE...
with_missing() {
    local pair missing=()
    for pair in "${@:2}"; do
        command -v "${pair%%:*}" >/dev/null || [[ $pair == /* && -e ${pair%%:*} ]] ||
            missing+=("${pair#*:}")
    done
    ((${#missing[@]} == 0)) || "$1" "${missing[@]}"
}

install_packages() {
    [[ "$* " != *":i386 "* ]] || dpkg --add-architecture i386
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

name_packages() {
    echo "Please install these, as Debian names them: $*" >&2
    return 1
}

need_go() {
    command -v go >/dev/null && return
    echo "Please install Go $(sed -n 's/^go //p' go.mod) or later." >&2
    return 1
}
