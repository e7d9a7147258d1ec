// Package needscgo fails to compile without cgo, or on an unsupported platform. An error in an
// imported package stops the build before gobind's own files can bury it under undefined names.
package needscgo
