package recommender

import (
	"encoding/binary"
	"fmt"
	"math"
)

// encoder appends little-endian floats and varint integers.
type encoder []byte

func (e encoder) uint(x uint64) encoder     { return binary.AppendUvarint(e, x) }
func (e encoder) fixed32(x uint32) encoder  { return binary.LittleEndian.AppendUint32(e, x) }
func (e encoder) fixed64(x uint64) encoder  { return binary.LittleEndian.AppendUint64(e, x) }
func (e encoder) float(x float64) encoder   { return e.fixed64(math.Float64bits(x)) }
func (e encoder) float32(x float32) encoder { return e.fixed32(math.Float32bits(x)) }
func (e encoder) instant(i instant) encoder { return e.fixed64(uint64(i)) }

func (e encoder) flag(set bool) encoder {
	if set {
		return append(e, 1)
	}
	return append(e, 0)
}

// pair is fixed32 twice, at the cost of once.
func (e encoder) pair(a, b uint32) encoder { return e.fixed64(uint64(a) | uint64(b)<<32) }

func (e encoder) floats32(a, b float32) encoder {
	return e.pair(math.Float32bits(a), math.Float32bits(b))
}

// decoder reads what encoder wrote. After the first fault it returns zeros, so
// that callers check err once, at the end.
type decoder struct {
	data []byte
	// read is how much of data has been taken. Reslicing would cost a write barrier.
	read int
	err  error
}

func (d *decoder) left() int { return len(d.data) - d.read }

func (d *decoder) fail(cause string) {
	if d.err == nil {
		d.read, d.err = len(d.data), fmt.Errorf("%w: %s", ErrDamagedRecord, cause)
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
	if n <= 0 || x > most {
		d.fail("a count is out of range")
		return 0
	}
	d.read += n
	return x
}

func (d *decoder) flag() bool { return d.uint(1) == 1 }

// count reads the length of a list. Each element takes a byte at least, so a
// false length allocates little.
func (d *decoder) count(most int) int { return int(d.uint(uint64(min(most, d.left())))) }

func (d *decoder) fixed64() uint64 {
	if b := d.bytes(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (d *decoder) fixed32() uint32 {
	if b := d.bytes(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

// float reads a number from 0 to most.
func (d *decoder) float(most float64) float64 {
	return d.within(math.Float64frombits(d.fixed64()), most)
}

func (d *decoder) float32() float32 {
	return float32(d.within(float64(math.Float32frombits(d.fixed32())), 2*maxValue))
}

func (d *decoder) within(x, most float64) float64 {
	if !(x >= 0 && x <= most) {
		d.fail("a number is out of range")
		return 0
	}
	return x
}

// Every time in a record lies between these.
const (
	firstInstant = -maxWindow
	lastInstant  = (maxUnixSeconds + 1) * second
)

func (d *decoder) instant() instant {
	i := instant(d.fixed64())
	if i < firstInstant || i > lastInstant {
		d.fail("a time is out of range")
		return 0
	}
	return i
}

func (d *decoder) int32(most instant) int32 {
	return int32(d.within(float64(d.fixed32()), float64(most)))
}

func (d *decoder) day() int32 { return d.int32(maxUnixSeconds * second / day) }

func (d *decoder) period() int32 { return d.int32(maxUnixSeconds * second / period) }
