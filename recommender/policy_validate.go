package recommender

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Validate returns an error that wraps [ErrInvalidPolicy] and names the first
// field at fault, or nil.
func (p *Policy) Validate() error {
	err := cmp.Or(
		checkChoice("keyBy", p.KeyBy, LevelWorkload, LevelClass, LevelNode, LevelPod),
		checkRange("minHistorySeconds", p.MinHistorySeconds, math.MaxInt32),
		checkQuantity("podMinCPU", p.PodMinCPU),
		checkQuantity("podMinMemory", p.PodMinMemory),
		p.CPU.validate("cpu."),
		p.Memory.validate("memory."),
		p.validateContainers(),
	)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalidPolicy, err)
	}
	return nil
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
		if err := cmp.Or(merged.CPU.validate(path+"cpu."), merged.Memory.validate(path+"memory.")); err != nil {
			return err
		}
	}
	return nil
}

func (p *ResourcePolicy) validate(path string) error {
	err := cmp.Or(
		checkQuantity(path+"min", p.Min),
		checkQuantity(path+"max", p.Max),
		checkRange(path+"maxNodePercent", p.MaxNodePercent, 100),
		checkRange(path+"percentile", p.Percentile, 100),
		checkRange(path+"marginPercent", p.MarginPercent, 1000),
		checkRange(path+"hpaTargetPercent", p.HPATargetPercent, 1000),
		checkChoice(path+"risk", p.Risk, RiskLow, RiskNormal, RiskHigh),
		checkChoice(path+"limit", p.Limit, LimitAuto, LimitKeep, LimitRatio, LimitRequest),
	)
	switch {
	case err != nil || p.Max == nil:
		return err
	case p.Max.IsZero():
		return fmt.Errorf("%smax is zero; leave it out for no maximum", path)
	case p.Min != nil && p.Min.AsApproximateFloat64() > p.Max.AsApproximateFloat64():
		return fmt.Errorf("%smin %s is above max %s", path, copyQuantity(p.Min), copyQuantity(p.Max))
	}
	return nil
}

func checkQuantity(field string, q *resource.Quantity) error {
	if q == nil {
		return nil
	}
	// Comparing as floats keeps an exponent such as 1e999999999 from being expanded.
	switch value := q.AsApproximateFloat64(); {
	case value < 0:
		return fmt.Errorf("%s is negative", field)
	case !(value <= maxValue):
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
