//go:build bug

package cache

import (
	"testing"

	"github.com/ncont/ncont/gobind/ambtest"
)

func TestCarelessCache(t *testing.T) {
	ambtest.Run(t, func(t *ambtest.T) { neverStale(t, &Cache{Careless: true}) })
}
