package recommender

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/recommender/internal/estimate"
)

// Validate returns an error that wraps [ErrInvalidPolicy] and names the first
// field at fault, or nil.
func (p *Policy) Validate() error {
	return invalidPolicy(cmp.Or(
		checkKeyBy(p.KeyBy),
		checkRange("minHistorySeconds", p.MinHistorySeconds, math.MaxInt32),
		checkCPU("podMinCPU", p.PodMinCPU),
		checkMemory("podMinMemory", p.PodMinMemory),
		validateResources("", &p.CPU, &p.Memory),
		p.validateContainers(),
	))
}

func invalidPolicy(cause error) error {
	if cause != nil {
		return fmt.Errorf("%w: %w", ErrInvalidPolicy, cause)
	}
	return nil
}

func checkKeyBy(level Level) error {
	return checkChoice("keyBy", level, LevelWorkload, LevelClass, LevelNode, LevelPod)
}

func (p *Policy) validateContainers() error {
	seen := make(map[string]bool, len(p.Containers))
	for i := range p.Containers {
		name, path := p.Containers[i].Name, fmt.Sprintf("containers[%d].", i)
		if name == "" {
			return fmt.Errorf("%sname is missing", path)
		}
		if seen[name] {
			return fmt.Errorf("%sname repeats %q", path, name)
		}
		seen[name] = true
		merged := p.ForContainer(name)
		if err := validateResources(path, &merged.CPU, &merged.Memory); err != nil {
			return err
		}
	}
	return nil
}

func validateResources(path string, cpu, memory *ResourcePolicy) error {
	if err := cpu.validate(checkCPU); err != nil {
		return fmt.Errorf("%scpu.%w", path, err)
	}
	if err := memory.validate(checkMemory); err != nil {
		return fmt.Errorf("%smemory.%w", path, err)
	}
	switch {
	case isTrue(memory.FollowClock):
		return fmt.Errorf("%smemory.followClock is for CPU only", path)
	case isTrue(memory.StartupBoost):
		return fmt.Errorf("%smemory.startupBoost is for CPU only", path)
	}
	return nil
}

func isTrue(b *bool) bool { return b != nil && *b }

func (p *ResourcePolicy) validate(checkSize func(field string, q *resource.Quantity) error) error {
	err := cmp.Or(
		checkSize("min", p.Min),
		checkSize("max", p.Max),
		checkRange("maxNodePercent", p.MaxNodePercent, 100),
		checkRange("percentile", p.Percentile, 100),
		checkRange("marginPercent", p.MarginPercent, 1000),
		checkRange("hpaTargetPercent", p.HPATargetPercent, 1000),
		checkChoice("risk", p.Risk, RiskLow, RiskNormal, RiskHigh),
		checkChoice("limit", p.Limit, LimitAuto, LimitKeep, LimitRatio, LimitRequest),
	)
	switch {
	case err != nil || p.Max == nil:
		return err
	case p.Max.IsZero():
		return errors.New("max is zero; leave it out for no maximum")
	case isAbove(p.Min, p.Max):
		return fmt.Errorf("min %s is above max %s", copyQuantity(p.Min), copyQuantity(p.Max))
	}
	return nil
}

// checkCPU refuses a size of memory, such as 512Mi.
func checkCPU(field string, q *resource.Quantity) error {
	if err := checkQuantity(field, q); err != nil || q == nil || q.Format != resource.BinarySI {
		return err
	}
	return fmt.Errorf("%s is %s, which is a size of memory; CPU is in cores, as in 2 or 500m", field, copyQuantity(q))
}

// checkMemory refuses so few bytes that the unit must be wrong: 512m is half a byte.
func checkMemory(field string, q *resource.Quantity) error {
	if err := checkQuantity(field, q); err != nil || q == nil || q.IsZero() || q.AsApproximateFloat64() >= leastPlausibleBytes {
		return err
	}
	text := copyQuantity(q).String()
	likely := strings.TrimRightFunc(text, unicode.IsLetter) + "Mi"
	if bytes := q.AsApproximateFloat64(); bytes >= 1 && bytes < 16 {
		likely = fmt.Sprintf("%gGi", bytes)
	} else if bytes >= 16 && q.Format != resource.BinarySI {
		likely = fmt.Sprintf("%.0fMi", bytes)
	}
	return fmt.Errorf("%s is %s, which means %g bytes; did you mean %s?", field, text, q.AsApproximateFloat64(), likely)
}

func checkQuantity(field string, q *resource.Quantity) error {
	if q == nil {
		return nil
	}
	// Comparing as floats keeps an exponent such as 1e999999999 from being expanded.
	switch value := q.AsApproximateFloat64(); {
	case value < 0:
		return fmt.Errorf("%s is negative", field)
	case !(value <= estimate.MaxValue):
		return fmt.Errorf("%s is above 1Pi", field)
	}
	return nil
}

func checkRange(field string, value, most int32) error {
	if value < 0 || value > most {
		return fmt.Errorf("%s is %d; want 0 to %d", field, value, most)
	}
	return nil
}

func checkChoice[T ~string](field string, value T, choices ...T) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%s is %q; want one of %q", field, value, choices)
	}
	return nil
}
