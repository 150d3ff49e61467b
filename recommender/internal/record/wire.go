package record

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// encoder appends little-endian numbers and varints.
type encoder []byte

func (e encoder) uint(x uint64) encoder              { return binary.AppendUvarint(e, x) }
func (e encoder) count(n int) encoder                { return e.uint(uint64(n)) }
func (e encoder) fixed32(x uint32) encoder           { return binary.LittleEndian.AppendUint32(e, x) }
func (e encoder) fixed64(x uint64) encoder           { return binary.LittleEndian.AppendUint64(e, x) }
func (e encoder) int32(x int32) encoder              { return e.fixed32(uint32(x)) }
func (e encoder) float(x float64) encoder            { return e.fixed64(math.Float64bits(x)) }
func (e encoder) float32(x float32) encoder          { return e.fixed32(math.Float32bits(x)) }
func (e encoder) instant(i timeline.Instant) encoder { return e.fixed64(uint64(i)) }
func (e encoder) text(s string) encoder              { return append(e.count(len(s)), s...) }

func (e encoder) float32s(all []float32) encoder {
	for _, x := range all {
		e = e.float32(x)
	}
	return e
}

func (e encoder) flag(set bool) encoder {
	if set {
		return append(e, 1)
	}
	return append(e, 0)
}

// setLength fills in the four bytes before start with the length of all that follows them.
func (e encoder) setLength(start int) {
	binary.LittleEndian.PutUint32(e[start-4:], uint32(len(e)-start))
}

// decoder reads what encoder wrote. After the first fault it returns zeros, so
// that callers check err once, at the end.
type decoder struct {
	data []byte
	// read is how much of data has been taken.
	read int
	err  error
}

func (d *decoder) left() int {
	if d.err != nil {
		return 0
	}
	return len(d.data) - d.read
}

func (d *decoder) fail(cause string) {
	if d.err == nil {
		d.err = fmt.Errorf("%w: %s", ErrDamaged, cause)
	}
}

func (d *decoder) checkEnd() {
	if d.left() > 0 {
		d.fail("it has bytes left over")
	}
}

func (d *decoder) bytes(n int) []byte {
	if n > d.left() {
		d.fail("it ends early")
		return nil
	}
	d.read += n
	return d.data[d.read-n : d.read]
}

func (d *decoder) uint(most uint64) uint64 {
	x, n := binary.Uvarint(d.data[d.read:])
	if n <= 0 || x > most || d.err != nil {
		d.fail("a count is out of range")
		return 0
	}
	d.read += n
	return x
}

func (d *decoder) flag() bool { return d.uint(1) == 1 }

// count reads the length of a list. Each element takes a byte at least, so a false
// length allocates little.
func (d *decoder) count(most int) int { return int(d.uint(uint64(min(most, d.left())))) }

func (d *decoder) text() string { return string(d.bytes(d.count(math.MaxInt32))) }

func (d *decoder) byte() byte {
	if b := d.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) fixed32() uint32 {
	if b := d.bytes(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (d *decoder) fixed64() uint64 {
	if b := d.bytes(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// amount reads cores or bytes.
func (d *decoder) amount() float64 {
	return d.within(math.Float64frombits(d.fixed64()), estimate.MaxValue)
}

// sum reads a total, or an amount with a margin, which may be more than any amount.
func (d *decoder) sum() float64 { return d.within(math.Float64frombits(d.fixed64()), maxSum) }

const maxSum = 0x1p120

func (d *decoder) float32() float32 {
	return float32(d.within(float64(math.Float32frombits(d.fixed32())), 2*estimate.MaxValue))
}

func (d *decoder) float32s(into []float32) {
	for i := range into {
		into[i] = d.float32()
	}
}

func (d *decoder) within(x, most float64) float64 {
	if !(x >= 0 && x <= most) {
		d.fail("a number is out of range")
		return 0
	}
	return x
}

// firstInstant is where the window of a sample at time zero may begin.
const firstInstant = -history.MaxWindow

func (d *decoder) instant() timeline.Instant {
	i := timeline.Instant(d.fixed64())
	if i < firstInstant || i > timeline.Last {
		d.fail("a time is out of range")
		return 0
	}
	return i
}

func (d *decoder) int32(most int32) int32 {
	return int32(d.within(float64(d.fixed32()), float64(most)))
}

func (d *decoder) day() int32 { return d.int32(timeline.Last.Day() - 1) }

func (d *decoder) period() int32 { return d.int32(timeline.Last.Period() - 1) }
