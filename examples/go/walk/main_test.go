package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func tree(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	err := os.CopyFS(folder, fstest.MapFS{"a/b/one": {Data: []byte("1")}, "a/two": {Data: []byte("22")}, "c/none": {}})
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func listed(t *testing.T, folder string, limit uint) []string {
	t.Helper()
	var out strings.Builder
	if err := list(&out, folder, limit); err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(strings.Lines(filepath.ToSlash(strings.ReplaceAll(out.String(), folder, ""))))
}

func TestListsEveryFile(t *testing.T) {
	want := []string{"/a/b/one 1\n", "/a/two 2\n", "/c/none 0\n"}
	if got := listed(t, tree(t), 9); !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestBreakClosesTheFolders(t *testing.T) {
	folder := tree(t)
	if got := listed(t, folder, 1); len(got) != 1 {
		t.Errorf("got %q; want one file", got)
	}
	if runtime.GOOS != "linux" {
		return
	}
	descriptors, err := filepath.Glob("/proc/self/fd/*")
	if err != nil || descriptors == nil {
		t.Fatal("no descriptors:", err)
	}
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, folder) {
			t.Error(target, "is still open")
		}
	}
}

func TestAMissingFolderIsAnError(t *testing.T) {
	err := list(io.Discard, filepath.Join(t.TempDir(), "missing"), 9)
	if err == nil || !strings.Contains(err.Error(), "missing: No such file") {
		t.Errorf("got %v", err)
	}
}
