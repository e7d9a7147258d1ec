// Package testenv tells tests what the machine that runs them can do.
package testenv

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// NeedGoTool skips a test that builds Go programs, unless the go command is there and this test was
// built for its host. A cross-built test may be running under an emulator.
func NeedGoTool(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds programs")
	}
	host, err := exec.Command("go", "env", "GOHOSTOS", "GOHOSTARCH").Output()
	if err != nil || strings.Join(strings.Fields(string(host)), "/") != runtime.GOOS+"/"+runtime.GOARCH {
		t.Skip("needs the go command, on the platform that it runs on")
	}
}

// Self returns a command that runs the test binary again, with these variables added to its
// environment. It skips the test where that cannot be done, as under qemu.
func Self(t *testing.T, variables []string, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := os.Executable()
	if err == nil {
		err = exec.Command(binary, "-test.list=^$").Run()
	}
	if err != nil {
		t.Skip("cannot run the test binary again:", err)
	}
	command := exec.Command(binary, args...)
	command.Env = append(os.Environ(), variables...)
	return command
}
