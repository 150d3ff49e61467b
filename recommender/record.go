package recommender

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/podfit/podfit/histogram"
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
	meters              [resourceCount]meter
	cpuValues           histogram.Histogram
	lastSeen            instant
	content             content
}

// appendRecord appends the record of a series whose history is locked.
func appendRecord(data []byte, s *series, writer uint64) []byte {
	s.backlog.flush()
	e := encoder(binary.LittleEndian.AppendUint16(data, formatVersion)).fixed64(writer)
	e = e.float(s.node.CPU).float(s.node.Memory).instant(s.lastSeen)
	e = e.track(s.track(cpu)).track(s.track(memory)).content(&s.content)
	// Borrowing spare capacity for the key saves a second pass.
	return e.fixed32(checksum(append(e[len(data):], s.key...), ""))
}

// decode fills in an empty record from a stored one.
func (rec *record) decode(key string, data []byte) (err error) {
	end := len(data) - frameTrailer
	if end < frameHeader || binary.LittleEndian.Uint32(data[end:]) != checksum(data[:end], key) {
		return fmt.Errorf("%w: its checksum is wrong", ErrDamagedRecord)
	}
	if version := binary.LittleEndian.Uint16(data); version > formatVersion {
		return fmt.Errorf("%w: version %d, where this release reads up to %d", ErrNewerRecord, version, formatVersion)
	}
	if rec.container, rec.depth, err = parseRecordKey(key); err != nil {
		return err
	}
	d := decoder{data: data[2:end]}
	rec.writer, rec.nodeCPU, rec.nodeMemory, rec.lastSeen = d.fixed64(), d.float(maxValue), d.float(maxValue), d.instant()
	d.track(track{&rec.meters[cpu], &rec.content.cpuLedger, &rec.cpuValues}, cpu)
	d.track(track{&rec.meters[memory], &rec.content.memoryLedger, &rec.content.memoryValues}, memory)
	d.content(&rec.content)
	if d.left() > 0 {
		d.fail("it has bytes left over")
	}
	return d.err
}

// checksum covers the key too, so that a record under the wrong key is found out.
func checksum(data []byte, key string) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum(data, table), table, []byte(key))
}
