package native

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// A source that is not embedded is neither vendored nor watched by the build cache.
func TestEverySourceIsEmbedded(t *testing.T) {
	sources := 0
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) == ".go" || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		sources++
		_, err = fs.Stat(Sources, name)
		return err
	})
	if err != nil || sources == 0 {
		t.Errorf("after %d sources: %v", sources, err)
	}
}
