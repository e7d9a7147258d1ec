package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestReplacesOlderHeaders(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "folder")
	header := filepath.Join(folder, "ncont", "choose.h")
	if err := writeHeaders(folder); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(header, []byte("stale"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := writeHeaders(folder); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(header); err != nil || !bytes.Contains(text, []byte("ncont_choose")) {
		t.Errorf("choose.h holds %q, %v", text, err)
	}
	if _, err := os.Stat(filepath.Join(folder, "ncont", "ncont.hpp")); err != nil {
		t.Error(err)
	}
	if writeHeaders(header) == nil {
		t.Error("a file was taken for a folder")
	}
}
