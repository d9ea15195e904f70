package fn

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/crc32"

	"github.com/planlab/planlab/logical/value"
)

func defineDigest(id string, digest func() hash.Hash) {
	defineTextFunction(id, func(s string) string { return computeHexDigest(digest(), s) }).withOptions(markReadsBytes)
}

func computeHexDigest(h hash.Hash, s string) string {
	h.Write([]byte(s))
	return hex.EncodeToString(h.Sum(nil))
}

func init() {
	defineDigest("md5", md5.New)
	defineDigest("sha1", sha1.New)
	defineDigest("sha256", sha256.New)
	defineScalar("sha2", listParams(text, integer), text, func(_ *callSite, a []value.Value) value.Value {
		digest := map[int64]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384,
			512: sha512.New}[a[1].Int()]
		if digest == nil {
			return null
		}
		return value.NewText(computeHexDigest(digest(), a[0].Text()))
	}).withOptions(markReadsBytes)
	defineScalar("crc32", listParams(text), integer, func(_ *callSite, a []value.Value) value.Value {
		return value.NewInt(int64(crc32.ChecksumIEEE([]byte(a[0].Text()))))
	}).withOptions(markNullOnlyOnNullInput, markReadsBytes)
}
