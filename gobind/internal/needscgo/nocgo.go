//go:build !cgo

package needscgo

var _ int = "ncont needs cgo: install a C compiler and set CGO_ENABLED=1"
