package cache

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/ncont/ncont/gobind/ambtest"
)

func neverStale(t *ambtest.T, cache *Cache) {
	store := 1
	var read, version int
	reader := []func(){
		func() { t.Log("reader misses"); _, version, _ = cache.Get() },
		func() { t.Log("reader reads the store"); read = store },
		func() { t.Log("reader fills"); cache.Fill(read, version) },
	}
	writer := []func(){
		func() { t.Log("writer writes the store"); store = 2 },
		func() { t.Log("writer invalidates"); cache.Invalidate() },
	}
	for _, step := range ambtest.Interleaving(t, reader, writer) {
		step()
	}
	if value, _, hit := cache.Get(); hit && value != store {
		t.Errorf("the cache holds %d, and the store %d", value, store)
	}
}

func TestCache(t *testing.T) {
	ambtest.Run(t, func(t *ambtest.T) { neverStale(t, &Cache{}) })
}

func TestTheBugIsFound(t *testing.T) {
	if host, _ := exec.Command("go", "env", "GOHOSTARCH").Output(); strings.TrimSpace(string(host)) != runtime.GOARCH || testing.Short() {
		t.Skip("needs the go command, on the platform that it runs on")
	}
	output, err := exec.Command("go", "test", "-tags=bug", "-run=TestCarelessCache").CombinedOutput()
	for _, want := range []string{"the cache holds 1, and the store 2", "TestCarelessCache:0.0.1.1"} {
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("want a failure that says %q; got %v and\n%s", want, err, output)
		}
	}
}
