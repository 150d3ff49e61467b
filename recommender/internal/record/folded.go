package record

import (
	"encoding/binary"

	"github.com/podfit/podfit/recommender/internal/history"
)

// podsThatFit is fewer than fill podBytes. More may be stored as if folded, and have no names.
const podsThatFit = 1024

func (e encoder) foldedNames(l *history.Level) encoder {
	names := &l.GoneNames
	if len(names.Hashes) == 0 || len(l.Pods) > podsThatFit {
		return e
	}
	e = e.instant(names.End).instant(names.Unnamed).count(len(names.Hashes))
	for _, hash := range names.Hashes {
		e = binary.LittleEndian.AppendUint16(e, hash)
	}
	return e
}

func (d *decoder) foldedNames(rec *Record) {
	names := history.FoldedNames{End: d.instant(), Unnamed: d.instant()}
	for range d.count(history.MaxFoldedNames) {
		names.Hashes = append(names.Hashes, uint16(d.byte())|uint16(d.byte())<<8)
	}
	rec.State.GoneNames = names
}
