// Package native holds the C and assembly sources of ncont.
//
// cgo compiles only the folder of a package, and package gobind reaches these sources with
// #include, which the go command does not follow. Embedding them makes the build cache see an edit,
// and makes "go mod vendor" keep them. The linker drops the text from programs that do not read it.
package native

import "embed"

// Sources holds every folder beside this file. The public headers are under "include".
//
//go:embed */*
var Sources embed.FS
