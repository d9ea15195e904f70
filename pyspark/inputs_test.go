package pyspark

import (
	"testing"

	"github.com/planlab/planlab/plantest"
)

func TestInputCacheEvictsTheLeastRecentlyUsed(t *testing.T) {
	cache := inputCache{capacity: 10}
	cache.add(cachedInput{key: "a", byteCount: 4})
	cache.add(cachedInput{key: "b", byteCount: 4})
	cache.add(cachedInput{byteCount: 1})
	cache.get("a")
	cache.add(cachedInput{key: "c", byteCount: 4})
	for key, expected := range map[string]bool{"a": true, "b": false, "c": true, "": false} {
		_, isCached := cache.get(key)
		plantest.AssertEqual(t, isCached, expected)
	}
}
