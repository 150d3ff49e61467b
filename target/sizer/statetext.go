package sizer

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A state is written as fields with spaces between, such as
//
//	resizedAt=2026-03-02T10:00:00Z app.template=500m/0,1024Mi/0 app.given=200m/0,400Mi/0
//
// It is read for every decision, and JSON would take a quarter of the time. A field
// that is zero is left out, and one that is not known is passed over.

// field points at one value of a state or a record. Exactly one of its pointers is set.
type field struct {
	key   string
	time  *time.Time
	flag  *bool
	count *int
	size  *size
}

func (s *state) fields() [12]field {
	return [...]field{
		{key: "resizedAt", time: &s.ResizedAt},
		{key: "restarting", flag: &s.Restarting},
		{key: "restored", flag: &s.Restored},
		{key: "byHandAt", time: &s.ByHandAt},
		{key: "revertRefusedAt", time: &s.RevertRefusedAt},
		{key: "boostEndRefusedAt", time: &s.BoostEndRefusedAt},
		{key: "setbacks", count: &s.Setbacks},
		{key: "noCPURiseUntil", time: &s.CPU.NoRiseUntil},
		{key: "noCPUFallUntil", time: &s.CPU.NoFallUntil},
		{key: "noMemoryRiseUntil", time: &s.Memory.NoRiseUntil},
		{key: "noMemoryFallUntil", time: &s.Memory.NoFallUntil},
		{key: "unlabelled", flag: &s.Unlabelled},
	}
}

func (r *record) fields() [9]field {
	return [...]field{
		{key: "template", size: &r.Template},
		{key: "zeroCPURequest", flag: &r.ZeroRequest[cpu]},
		{key: "zeroMemoryRequest", flag: &r.ZeroRequest[memory]},
		{key: "given", size: &r.Given},
		{key: "previous", size: &r.Previous},
		{key: "cpuChangedAt", time: &r.ChangedAt[cpu]},
		{key: "memoryChangedAt", time: &r.ChangedAt[memory]},
		{key: "steady", size: &r.Steady},
		{key: "unproven", flag: &r.Unproven},
	}
}

func (s *state) String() string {
	text := make([]byte, 0, 256)
	for _, f := range s.fields() {
		text = f.appendTo(text, "")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Containers)) {
		r := s.Containers[name]
		for _, f := range r.fields() {
			text = f.appendTo(text, name+".")
		}
	}
	return strings.TrimSpace(string(text))
}

func (f *field) appendTo(text []byte, prefix string) []byte {
	var value string
	switch {
	case f.time != nil && !f.time.IsZero():
		value = f.time.UTC().Format(time.RFC3339Nano)
	case f.flag != nil && *f.flag:
		value = "true"
	case f.count != nil && *f.count != 0:
		value = strconv.Itoa(*f.count)
	case f.size != nil && (*f.size != size{} || f.key == "template"): // it shows that the container is known
		s := f.size
		value = cpu.text(s[cpu].request) + "/" + cpu.text(s[cpu].limit) + "," + memory.text(s[memory].request) + "/" + memory.text(s[memory].limit)
	default:
		return text
	}
	return append(text, prefix+f.key+"="+value+" "...)
}

// text gives a quantity in one of the three units that parseAmount reads.
func (k kind) text(amount int64) string {
	switch {
	case k == memory && amount != 0 && amount%mebibyte == 0:
		return strconv.FormatInt(amount/mebibyte, 10) + "Mi"
	case amount%whole == 0:
		return strconv.FormatInt(amount/whole, 10)
	}
	return strconv.FormatInt(amount, 10) + "m"
}

// readState takes an annotation that cannot be read for none. A resized pod then
// counts as resized by hand, which is the safe side.
func readState(pod *corev1.Pod) (s state) {
	for text := range strings.FieldsSeq(pod.Annotations[StateAnnotation]) {
		key, value, ok := strings.Cut(text, "=")
		if container, ownKey, ofContainer := strings.Cut(key, "."); ofContainer {
			if s.Containers == nil {
				s.Containers = map[string]record{}
			}
			r := s.Containers[container]
			fields := r.fields()
			ok = ok && parseField(fields[:], ownKey, value)
			s.Containers[container] = r
		} else {
			fields := s.fields()
			ok = ok && parseField(fields[:], key, value)
		}
		if !ok {
			return state{}
		}
	}
	return s
}

func parseField(fields []field, key, value string) bool {
	var err error
	for _, f := range fields {
		switch {
		case f.key != key:
		case f.time != nil:
			*f.time, err = time.Parse(time.RFC3339, value)
		case f.flag != nil:
			*f.flag, err = strconv.ParseBool(value)
		case f.count != nil:
			*f.count, err = strconv.Atoi(value)
		default:
			return f.size.parse(value)
		}
	}
	return err == nil
}

func (s *size) parse(text string) bool {
	for k := range kinds {
		var both string
		both, text, _ = strings.Cut(text, ",")
		request, limit, _ := strings.Cut(both, "/")
		if s[k] = (pair{parseAmount(request), parseAmount(limit)}); min(s[k].request, s[k].limit) < 0 {
			return false
		}
	}
	return true
}

// parseAmount returns a negative number for text that is no amount.
func parseAmount(text string) int64 {
	unit := int64(whole)
	if digits, found := strings.CutSuffix(text, "Mi"); found {
		text, unit = digits, mebibyte
	} else if digits, found := strings.CutSuffix(text, "m"); found {
		text, unit = digits, 1
	}
	count, err := strconv.ParseInt(text, 10, 64)
	if err != nil || count < 0 || count > largest/unit {
		return -1
	}
	return count * unit
}
