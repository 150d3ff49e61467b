// Package record turns a level of a history into a stored record, and back.
// docs/format.md has the bytes.
package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
)

// The faults of a record.
var (
	ErrDamaged = errors.New("record is damaged")
	ErrNewer   = errors.New("record has a newer format")
)

// A record is framed the same way in every format:
//
//	format (2 bytes) | writer (8) | body | CRC-32 of the key and then all before (4)
const (
	format       = 2
	frameHeader  = 10
	frameTrailer = 4
)

// Record is a decoded record.
type Record struct {
	// Name's Node also has the family and the size that the record holds.
	Name
	// Writer identifies the recommender that wrote it.
	Writer uint64
	State  history.State
	// Shared is empty but in a workload's record.
	Shared history.Shared
	// Late is the time that format 1 had yet to weigh, by pod. It belongs in the
	// levels above too, so it must wait until those have loaded.
	Late []LateTime
}

// LateTime is for [history.Pod.CountLate].
type LateTime struct {
	Pod     *history.Pod
	Seconds float32
}

// Append appends the record of a level whose history is locked.
func Append(data []byte, key string, l *history.Level, writer uint64) []byte {
	e := encoder(binary.LittleEndian.AppendUint16(data, format)).fixed64(writer).sections(l)
	return e.fixed32(checksum(key, e[len(data):]))
}

// Decode reads a record of any format up to this release's. It keeps no reference to data.
func Decode(key string, data []byte) (*Record, error) {
	version, err := checkFrame(key, data)
	if err != nil {
		return nil, err
	}
	name, err := ParseKey(key)
	if err != nil {
		return nil, err
	}
	d := &decoder{data: data[2 : len(data)-frameTrailer]}
	rec := &Record{Name: name, Writer: d.fixed64()}
	if version == format {
		d.sections(rec)
	} else {
		d.format1(rec)
	}
	d.checkEnd()
	for res := range estimate.ResourceCount {
		d.checkTrack(&rec.State.Tracks[res])
	}
	return rec, d.err
}

// checkFrame returns the record's format.
func checkFrame(key string, data []byte) (version uint16, err error) {
	end := len(data) - frameTrailer
	if end < frameHeader || binary.LittleEndian.Uint32(data[end:]) != checksum(key, data[:end]) {
		return 0, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}
	if version = binary.LittleEndian.Uint16(data); version > format {
		return 0, fmt.Errorf("%w: version %d, where this release reads up to %d", ErrNewer, version, format)
	}
	return version, nil
}

// checksum includes the key, so that a record under the wrong one is found out.
func checksum(key string, data []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, data)
}
