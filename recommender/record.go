package recommender

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// A record is framed the same way in every format version:
//
//	version (2 bytes) | writer (8) | body | CRC-32C of all before and the key (4)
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
	s.catchUp()
	e := encoder(binary.LittleEndian.AppendUint16(data, formatVersion)).fixed64(writer)
	e = e.float(s.node.CPU).float(s.node.Memory).instant(s.lastSeen).content(s.content)
	return e.fixed32(checksum(s.key, e, len(data)))
}

func decodeRecord(key string, data []byte) (*record, error) {
	end := len(data) - frameTrailer
	if end < frameHeader || binary.LittleEndian.Uint32(data[end:]) != checksum(key, data[:end:end], 0) {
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

// checksum is of data from start on, and then of the key, so that a record under
// the wrong key is found out. It uses data's spare capacity.
func checksum(key string, data []byte, start int) uint32 {
	return crc32.Checksum(append(data, key...)[start:], crc32.MakeTable(crc32.Castagnoli))
}
