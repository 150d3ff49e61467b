package podstate

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// A state is written as fields with spaces between, such as
//
//	resizedAt=2026-03-02T10:00:00Z app.template=500m/0,1024Mi/0 app.given=200m/0,400Mi/0
//
// It is read for every decision, and JSON would take a quarter of the time. A field
// that is zero is left out, and one that is not known is passed over.

// field points at one value of a state or one of its containers. Exactly one of its pointers is set.
type field struct {
	key   string
	time  *time.Time
	flag  *bool
	count *int
	word  *string
	size  *podspec.Size
}

func (s *State) fields() [14]field {
	return [...]field{
		{key: "resizedAt", time: &s.ResizedAt},
		{key: "restarting", flag: &s.Restarting},
		{key: "restored", flag: &s.Restored},
		{key: "byHandAt", time: &s.ByHandAt},
		{key: "refusals", count: &s.Refusals},
		{key: "limitCutFailed", flag: &s.LimitCutFailed},
		{key: "setbacks", count: &s.Setbacks},
		{key: "noCPURiseUntil", time: &s.BlockedUntil[podspec.CPU][Rise]},
		{key: "noCPUFallUntil", time: &s.BlockedUntil[podspec.CPU][Fall]},
		{key: "noMemoryRiseUntil", time: &s.BlockedUntil[podspec.Memory][Rise]},
		{key: "noMemoryFallUntil", time: &s.BlockedUntil[podspec.Memory][Fall]},
		{key: "unlabelled", flag: &s.Unlabelled},
		{key: "refused", flag: &s.Refused},
		{key: "for", word: &s.For},
	}
}

func (c *Container) fields() [9]field {
	return [...]field{
		{key: "template", size: &c.Template},
		{key: "zeroCPURequest", flag: &c.ZeroRequest[podspec.CPU]},
		{key: "zeroMemoryRequest", flag: &c.ZeroRequest[podspec.Memory]},
		{key: "given", size: &c.Given},
		{key: "previous", size: &c.Previous},
		{key: "cpuChangedAt", time: &c.ChangedAt[podspec.CPU]},
		{key: "memoryChangedAt", time: &c.ChangedAt[podspec.Memory]},
		{key: "steady", size: &c.Steady},
		{key: "unproven", flag: &c.Unconfirmed},
	}
}

// String returns the annotation.
func (s *State) String() string {
	text := make([]byte, 0, 256)
	own := s.fields()
	text = appendFields(text, "", own[:])
	for i := range s.Containers {
		fields := s.Containers[i].fields()
		text = appendFields(text, s.Containers[i].Name, fields[:])
	}
	return string(bytes.TrimSpace(text))
}

func appendFields(text []byte, container string, fields []field) []byte {
	for i := range fields {
		text = fields[i].appendTo(text, container)
	}
	return text
}

func (f *field) appendTo(text []byte, container string) []byte {
	key := func() []byte {
		if container != "" {
			text = append(append(text, container...), '.')
		}
		return append(append(text, f.key...), '=')
	}
	switch {
	case f.time != nil && !f.time.IsZero():
		text = f.time.UTC().AppendFormat(key(), time.RFC3339Nano)
	case f.flag != nil && *f.flag:
		text = append(key(), "true"...)
	case f.count != nil && *f.count != 0:
		text = strconv.AppendInt(key(), int64(*f.count), 10)
	case f.word != nil && *f.word != "":
		text = append(key(), *f.word...)
	case f.size != nil && (*f.size != podspec.Size{} || f.key == "template"): // it shows that the container is known
		text = appendPair(append(appendPair(key(), f.size[podspec.CPU]), ','), f.size[podspec.Memory])
	default:
		return text
	}
	return append(text, ' ')
}

func appendPair(text []byte, p podspec.Pair) []byte {
	return appendAmount(append(appendAmount(text, p.Request), '/'), p.Limit)
}

// units is largest first.
var units = [...]struct {
	suffix string
	size   podspec.Amount
}{{"Mi", podspec.Mebibyte}, {"", podspec.Core}, {"m", podspec.Millicore}}

func appendAmount(text []byte, a podspec.Amount) []byte {
	for _, unit := range units {
		if a > 0 && a%unit.size == 0 {
			return append(strconv.AppendInt(text, int64(a/unit.size), 10), unit.suffix...)
		}
	}
	return append(text, '0')
}

// Read takes an annotation that cannot be read for none. A resized pod then
// counts as resized by hand, which is the safe side.
func Read(pod *corev1.Pod) (s State) {
	for text := range strings.FieldsSeq(pod.Annotations[Annotation]) {
		key, value, ok := strings.Cut(text, "=")
		if name, ownKey, ofContainer := strings.Cut(key, "."); ofContainer {
			if s.Find(name) == nil {
				s.Containers = append(slices.Grow(s.Containers, 2), Container{Name: name})
			}
			fields := s.Find(name).fields()
			ok = ok && parseField(fields[:], ownKey, value)
		} else {
			fields := s.fields()
			ok = ok && parseField(fields[:], key, value)
			s.migrateRefusal(key, value)
		}
		if !ok {
			return State{}
		}
	}
	return s
}

// migrateRefusal reads the two refusals that format 2 kept apart, each of which held for half an hour by default.
func (s *State) migrateRefusal(key, value string) {
	blocked := &s.BlockedUntil[podspec.Memory][Rise]
	if key == "boostEndRefusedAt" {
		blocked = &s.BlockedUntil[podspec.CPU][Fall]
	} else if key != "revertRefusedAt" {
		return
	}
	if at, err := time.Parse(time.RFC3339, value); err == nil {
		*blocked = at.Add(30 * time.Minute)
	}
}

func parseField(fields []field, key, value string) bool {
	var err error
	for i := range fields {
		switch f := &fields[i]; {
		case f.key != key:
		case f.time != nil:
			*f.time, err = time.Parse(time.RFC3339, value)
		case f.flag != nil:
			*f.flag, err = strconv.ParseBool(value)
		case f.count != nil:
			*f.count, err = strconv.Atoi(value)
		case f.word != nil:
			*f.word = value
		default:
			return parseSize(f.size, value)
		}
	}
	return err == nil
}

func parseSize(size *podspec.Size, text string) bool {
	for r := range podspec.Resources {
		var both string
		both, text, _ = strings.Cut(text, ",")
		request, limit, _ := strings.Cut(both, "/")
		size[r] = podspec.Pair{Request: parseAmount(request), Limit: parseAmount(limit)}
		if min(size[r].Request, size[r].Limit) < 0 {
			return false
		}
	}
	return true
}

// parseAmount returns a negative number for text that is no amount.
func parseAmount(text string) podspec.Amount {
	digits := strings.TrimRight(text, "Mim")
	count, err := strconv.ParseUint(digits, 10, 63)
	for _, unit := range units {
		if err == nil && unit.suffix == text[len(digits):] && podspec.Amount(count) <= podspec.Unbounded/unit.size {
			return podspec.Amount(count) * unit.size
		}
	}
	return -1
}
