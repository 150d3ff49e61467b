package record

import (
	"math"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
)

// section is one part of a record's body. One that writes nothing is left out.
type section struct {
	write func(encoder, *history.Level) encoder
	read  func(*decoder, *Record)
	// shared sections are in a workload's record only.
	shared bool
}

// sections is indexed by tag. A released section never changes: new state gets a new tag.
var sections = [...]section{
	1:  {write: encoder.level, read: (*decoder).level},
	2:  trackSection(estimate.CPU),
	3:  trackSection(estimate.Memory),
	4:  {write: encoder.pods, read: (*decoder).pods},
	5:  {write: encoder.levelKills, read: (*decoder).levelKills},
	6:  {write: encoder.starts, read: (*decoder).starts},
	7:  {write: encoder.signs, read: (*decoder).signs},
	8:  {write: encoder.fills, read: (*decoder).fills},
	9:  {write: encoder.sizes, read: (*decoder).sizes},
	10: {write: encoder.shared, read: (*decoder).shared, shared: true},
	11: {write: encoder.runs, read: (*decoder).runs, shared: true},
	12: {write: encoder.releases, read: (*decoder).releases, shared: true},
	13: {write: encoder.hours, read: (*decoder).hours},
	14: {write: encoder.templates, read: (*decoder).templates, shared: true},
	15: {write: encoder.revisionDetails, read: (*decoder).revisionDetails, shared: true},
	16: {write: encoder.killDetails, read: (*decoder).killDetails},
	17: {write: encoder.podDetails, read: (*decoder).podDetails},
	18: {write: encoder.fillDetails, read: (*decoder).fillDetails},
	19: {write: encoder.sizeDetails, read: (*decoder).sizeDetails},
	20: {write: encoder.dayDetails, read: (*decoder).dayDetails},
	21: {write: encoder.foldedNames, read: (*decoder).foldedNames},
	22: {write: encoder.wholeRuns, read: (*decoder).wholeRuns, shared: true},
}

// A section is its tag (1 byte), its payload's length (4) and its payload.
const sectionHeader = 5

func (e encoder) sections(l *history.Level) encoder {
	for tag := range sections {
		s := &sections[tag]
		if s.write == nil || s.shared && l.Depth != history.WorkloadDepth {
			continue
		}
		start := len(e) + sectionHeader
		e = s.write(append(e, byte(tag)).fixed32(0), l)
		if len(e) == start {
			e = e[:start-sectionHeader]
		} else {
			e.setLength(start)
		}
	}
	return append(e, l.Unknown...)
}

func (d *decoder) sections(rec *Record) {
	for res, profile := range estimate.DefaultProfiles() {
		rec.State.Tracks[res] = profile.NewTrack()
	}
	for body := d.data; d.left() > 0; {
		start := d.read
		tag, length := int(d.byte()), int(d.fixed32()&math.MaxInt32)
		switch {
		case length > d.left():
			d.fail("a section ends early")
		case tag < len(sections) && sections[tag].read != nil:
			d.data = body[:d.read+length]
			sections[tag].read(d, rec)
			d.checkEnd()
			d.data = body
		default:
			d.read += length
			rec.State.Unknown = append(rec.State.Unknown, body[start:d.read]...)
		}
	}
}
