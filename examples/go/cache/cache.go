// Package cache is a small read-through cache, whose test tries every order of a reader's and a
// writer's steps. To see it find a bug: go test -tags bug
package cache

// A Cache holds one value of a store. Its user reads the store on a miss, and calls Fill.
type Cache struct {
	Careless bool // the bug: Fill does not check that its value is still current

	value, version int
	valid          bool
}

// Get returns the value, or else the version to give to Fill.
func (c *Cache) Get() (value, version int, hit bool) {
	return c.value, c.version, c.valid
}

// Fill keeps a value that was read after Get returned this version.
func (c *Cache) Fill(value, version int) {
	if version == c.version || c.Careless {
		c.value, c.valid = value, true
	}
}

// Invalidate is called after a write to the store.
func (c *Cache) Invalidate() {
	c.valid = false
	c.version++
}
