package recommender

import (
	"encoding/binary"
	"math/bits"
)

// hashName folds a name into a hash, eight bytes at a step. Pods are stored under
// its results, so it must never change, which rules out hash/maphash; hash/fnv
// takes a byte at a step, and was a tenth of the cost of observing.
func hashName(hash uint64, name string) uint64 {
	hash += uint64(len(name)) * 0xbf58476d1ce4e5b9
	if len(name) < 8 {
		var word uint64
		for i := range len(name) {
			word = word<<8 | uint64(name[i])
		}
		return mix(hash, word)
	}
	last := name[len(name)-8:]
	for ; len(name) > 8; name = name[8:] {
		hash = mix(hash, binary.LittleEndian.Uint64([]byte(name[:8])))
	}
	return mix(hash, binary.LittleEndian.Uint64([]byte(last)))
}

func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
	return high ^ low
}
