// Package needscgo fails to compile without cgo. An error in an imported package stops the build
// before gobind's own files can bury it under undefined names.
package needscgo
