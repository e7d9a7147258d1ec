// Command ncont-headers writes ncont's public C and C++ headers into a folder, by default the
// current one.
//
// A cgo package that holds them can include <ncont/ncont.h>, and its calls link against package
// gobind. Keep the two in step with
//
//	//go:generate go run github.com/ncont/ncont/gobind/cmd/ncont-headers
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ncont/ncont/native"
)

func main() {
	flag.Usage = func() { fmt.Fprintln(os.Stderr, "usage: ncont-headers [folder]") }
	flag.Parse()
	if flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := writeHeaders(filepath.Clean(flag.Arg(0))); err != nil {
		fmt.Fprintln(os.Stderr, "ncont-headers:", err)
		os.Exit(1)
	}
}

// writeHeaders replaces older copies, which os.CopyFS would refuse to do.
func writeHeaders(folder string) error {
	headers, err := fs.Sub(native.Sources, "include")
	if err != nil {
		return err
	}
	return fs.WalkDir(headers, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(folder, filepath.FromSlash(name))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o777)
		}
		text, err := fs.ReadFile(headers, name)
		if err != nil {
			return err
		}
		return os.WriteFile(target, text, 0o666)
	})
}
