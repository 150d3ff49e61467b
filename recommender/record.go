package recommender

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// A record is framed the same way in every format version:
//
//	version (2 bytes) | writer (8) | body | CRC-32C of the key and all before (4)
const (
	formatVersion = 1
	frameHeader   = 10
	frameTrailer  = 4
)

// record is a decoded record.
type record struct {
	// container and depth are what its key names.
	container Container
	depth     depth
	// writer identifies the Recommender that wrote it.
	writer              uint64
	nodeCPU, nodeMemory float64
	lastSeen            instant
	content             *content
}

// appendRecord appends the record of a series whose history is locked.
func appendRecord(data []byte, s *series, writer uint64) []byte {
	e := encoder(binary.LittleEndian.AppendUint16(data, formatVersion))
	e.fixed64(writer)
	e.float(s.node.CPU)
	e.float(s.node.Memory)
	s.catchUp()
	e.instant(s.lastSeen)
	e.content(s.content)
	e.fixed32(checksum(s.key, e[len(data):]))
	return e
}

func decodeRecord(key string, data []byte) (*record, error) {
	end := len(data) - frameTrailer
	if end < frameHeader || binary.LittleEndian.Uint32(data[end:]) != checksum(key, data[:end]) {
		return nil, fmt.Errorf("%w: its checksum is wrong", ErrDamagedRecord)
	}
	if version := binary.LittleEndian.Uint16(data); version > formatVersion {
		return nil, fmt.Errorf("%w: version %d, where this release reads up to %d", ErrNewerRecord, version, formatVersion)
	}
	d := decoder{data: data[2:end]}
	rec := &record{writer: d.fixed64(), nodeCPU: d.float(maxValue), nodeMemory: d.float(maxValue), lastSeen: d.instant(), content: new(content)}
	d.content(rec.content)
	if len(d.data) > 0 {
		d.fail("it has bytes left over")
	}
	return rec, d.err
}

// checksum covers the key too, so a record under the wrong key is found out.
func checksum(key string, data []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	sum := ^uint32(0)
	for i := range len(key) {
		sum = table[byte(sum)^key[i]] ^ sum>>8
	}
	return crc32.Update(^sum, table, data)
}
