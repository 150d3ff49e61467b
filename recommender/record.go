package recommender

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// A record is framed the same way in every format version:
//
//	version (2 bytes) | writer (8) | body | CRC-32 of the key and then all before (4)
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
	meters              [resourceCount]meter
	content             content
	// These are the backlog.
	queue                        queue
	backlogPeriod, backlogLength int32
}

// appendRecord appends the record of a series whose history is locked.
func appendRecord(data []byte, s *series, writer uint64) []byte {
	e := encoder(binary.LittleEndian.AppendUint16(data, formatVersion)).fixed64(writer).body(s)
	return e.fixed32(crc32.Update(s.keySum, crc32.IEEETable, e[len(data):]))
}

// decode fills in an empty record from a stored one.
func (rec *record) decode(key string, data []byte) (err error) {
	end := len(data) - frameTrailer
	if end < frameHeader || binary.LittleEndian.Uint32(data[end:]) != crc32.Update(keySumOf(key), crc32.IEEETable, data[:end]) {
		return fmt.Errorf("%w: its checksum is wrong", ErrDamagedRecord)
	}
	if version := binary.LittleEndian.Uint16(data); version > formatVersion {
		return fmt.Errorf("%w: version %d, where this release reads up to %d", ErrNewerRecord, version, formatVersion)
	}
	if rec.container, rec.depth, err = parseRecordKey(key); err != nil {
		return err
	}
	d := decoder{data: data[2:end]}
	rec.writer = d.fixed64()
	if d.body(rec); d.left() > 0 {
		d.fail("it has bytes left over")
	}
	return d.err
}

// keySumOf starts a record's checksum, so that one under the wrong key is found out.
// It is crc32.ChecksumIEEE, which would need a copy of the key on the heap.
func keySumOf(key string) uint32 {
	sum := ^uint32(0)
	for i := range len(key) {
		sum = crc32.IEEETable[byte(sum)^key[i]] ^ sum>>8
	}
	return ^sum
}
