package histogram

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// ErrEncoding means bytes that are not a histogram that this release can read.
var ErrEncoding = errors.New("histogram: bad encoding")

// The encoding is little-endian:
//
//	offset  size  field
//	0       1     version
//	1       2     buckets per doubling
//	3       4     index of the first weight
//	7       8     half life in nanoseconds
//	15      8     landmark
//	23      8     total weight
//	31      8     weight of zero
//	39      8n    weights
const (
	encodingVersion = 1
	headerSize      = 39
)

// MarshalBinary encodes h without loss, with its accuracy and half life.
func (h *Histogram) MarshalBinary() ([]byte, error) {
	return h.AppendBinary(nil)
}

// AppendBinary appends what MarshalBinary returns to data. It never fails.
func (h *Histogram) AppendBinary(data []byte) ([]byte, error) {
	order := binary.LittleEndian
	data = slices.Grow(data, headerSize+8*len(h.buckets.weights))
	data = append(data, encodingVersion)
	data = order.AppendUint16(data, uint16(h.layout))
	data = order.AppendUint32(data, uint32(h.buckets.first))
	data = order.AppendUint64(data, uint64(h.decay.halfLife))
	data = order.AppendUint64(data, math.Float64bits(h.decay.landmark))
	data = order.AppendUint64(data, math.Float64bits(h.buckets.total))
	data = order.AppendUint64(data, math.Float64bits(h.buckets.zero))
	for _, weight := range h.buckets.weights {
		data = order.AppendUint64(data, math.Float64bits(weight))
	}
	return data, nil
}

// UnmarshalBinary replaces h with what data encodes, or leaves it as it is and
// returns an error that wraps [ErrEncoding]. It allocates about len(data) bytes.
func (h *Histogram) UnmarshalBinary(data []byte) error {
	if len(data) < headerSize || (len(data)-headerSize)%8 != 0 {
		return fmt.Errorf("%w: %d bytes is not a possible length", ErrEncoding, len(data))
	}
	if data[0] != encodingVersion {
		return fmt.Errorf("%w: version %d is unknown", ErrEncoding, data[0])
	}
	order := binary.LittleEndian
	float := func(offset int) float64 { return math.Float64frombits(order.Uint64(data[offset:])) }
	decoded := Histogram{
		layout: layout(order.Uint16(data[1:])),
		decay:  newDecay(time.Duration(order.Uint64(data[7:]))),
		buckets: buckets{
			first:   int32(order.Uint32(data[3:])),
			total:   float(23),
			zero:    float(31),
			weights: make([]float64, (len(data)-headerSize)/8),
		},
	}
	decoded.decay.landmark = float(15)
	for i := range decoded.buckets.weights {
		decoded.buckets.weights[i] = float(headerSize + 8*i)
	}
	if fault := decoded.fault(); fault != "" {
		return fmt.Errorf("%w: %s", ErrEncoding, fault)
	}
	*h = decoded
	return nil
}

// fault names what no sequence of calls could have produced, or returns "".
func (h *Histogram) fault() string {
	b := &h.buckets
	sum, least := b.zero, b.zero
	for _, weight := range b.weights {
		sum, least = sum+weight, min(least, weight)
	}
	last := int64(b.first) + int64(len(b.weights)) - 1
	switch landmark := h.decay.landmark; {
	case h.layout == 0 || h.layout > finestLayout:
		return "the accuracy is out of range"
	case h.decay.halfLife < time.Second:
		return "the half life is under a second"
	case landmark != math.Floor(landmark) || math.Abs(landmark) > 0x1p63:
		return "the landmark is not a time"
	case len(b.weights) > 0 && (b.first < h.layout.index(MinValue) || last > int64(h.layout.index(MaxValue))):
		return "a bucket is out of range"
	case !(least >= 0 && sum < 0x1p900):
		return "a weight is out of range"
	case !(math.Abs(b.total-sum) <= sum*1e-3):
		return "the weights do not add up"
	}
	return ""
}
