//go:build !((linux && (386 || amd64 || arm64)) || (windows && (386 || amd64)))

package needscgo

var _ int = "ncont supports only Linux on x86, x64 and arm64, and Windows on x86 and x64"
