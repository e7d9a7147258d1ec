package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/ncont/ncont/gobind"
)

func TestAMillionDeep(t *testing.T) {
	const want = "1000001 nodes, 1000000 deep"
	if got, err := parseOnStack(nested(1_000_000), 256<<20); got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestTooDeepIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" && runtime.GOARCH == "386" {
		t.Skip("an overflow inside malloc ends the process here")
	}
	for range 3 {
		if _, err := parseOnStack(nested(1_000_000), 1<<20); !errors.Is(err, gobind.ErrStackOverflow) {
			t.Errorf("got %v; want an overflow", err)
		}
	}
}

func TestGrammar(t *testing.T) {
	for text, want := range map[string]string{
		"[1,[],[23,4]]": "6 nodes, 2 deep<nil>",
		"":              "byte 0: expected a number or a list",
		"[[1]":          "byte 4: expected a comma or a bracket",
		"[]]":           "byte 2: expected the end",
	} {
		if summary, err := parseOnStack(text, 1<<20); summary+fmt.Sprint(err) != want {
			t.Errorf("%q: got %q, %v; want %q", text, summary, err, want)
		}
	}
}

func TestPlainCgoCrashes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("under Wine the crashed process may never end")
	}
	if os.Getenv("PARSE_WITH_PLAIN_CGO") != "" {
		fmt.Println("parsing")
		fmt.Println(parse(nested(1_000_000)))
		return
	}
	command := exec.Command(os.Args[0], "-test.run=^TestPlainCgoCrashes$")
	command.Env = append(os.Environ(), "PARSE_WITH_PLAIN_CGO=1")
	output, err := command.CombinedOutput()
	if !strings.Contains(string(output), "parsing") {
		t.Skip("cannot run the test binary again:", err)
	}
	if strings.Contains(string(output), "1000000 deep") {
		t.Errorf("plain cgo had the room: %s", output)
	}
}
