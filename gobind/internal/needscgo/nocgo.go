//go:build !cgo && ((linux && (386 || amd64 || arm64)) || (windows && (386 || amd64)))

package needscgo

var _ int = "ncont needs cgo: install a C compiler and set CGO_ENABLED=1"
