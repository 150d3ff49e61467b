package dump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	k8sjson "sigs.k8s.io/json"

	"github.com/podfit/podfit/internal/quantity"
)

// unmarshal checks the quantities only where there is cause to, as that takes
// several times as long as decoding.
func unmarshal(raw []byte, into any) error {
	if quantity.MayStall(raw) {
		if err := checkQuantities(raw, into); err != nil {
			return err
		}
	}
	if err := k8sjson.UnmarshalCaseSensitivePreserveInts(raw, into); err != nil {
		return cmp.Or(checkQuantities(raw, into), err) // The check names the field.
	}
	return nil
}

// checkQuantities refuses what is no quantity, or is one such as 1e-999999999
// that would stall the decoder. It goes by tokens, as the decoder parses each
// copy of a repeated field.
func checkQuantities(raw []byte, of any) error {
	decoder := quantityChecker{Decoder: json.NewDecoder(bytes.NewReader(raw))}
	_, decoder.inAutoscaler = of.(*autoscalingv2.HorizontalPodAutoscaler)
	decoder.UseNumber()
	return checkValue(decoder, "", false)
}

type quantityChecker struct {
	*json.Decoder
	inAutoscaler bool
}

func checkValue(decoder quantityChecker, field string, isQuantity bool) error {
	if holdsText(field) && !isQuantity {
		return decoder.Decode(new(json.RawMessage))
	}
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	switch token := token.(type) {
	case json.Delim:
		return checkChildren(decoder, token == '{', isQuantity)
	case string, json.Number:
		if text := fmt.Sprint(token); isQuantity && !quantity.Valid(text) {
			return fmt.Errorf("%.100s is %.40q; want a quantity such as 250m or 1.5Gi", field, text)
		}
	}
	return nil
}

func checkChildren(decoder quantityChecker, named, isQuantity bool) error {
	for decoder.More() {
		field := ""
		if named {
			token, err := decoder.Token()
			if err != nil {
				return err
			}
			field = fmt.Sprint(token)
		}
		// A LimitRange's "limits" is a list of rules, not of quantities.
		if err := checkValue(decoder, field, named && (isQuantity || decoder.holdsQuantities(field))); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

// holdsText reports whether a field's keys are the user's, such as a label "max".
func holdsText(field string) bool {
	switch field {
	case "metadata", "nodeSelector", "matchLabels", "selector", "volumeAttributes", "options":
		return true
	}
	return false
}

func (c quantityChecker) holdsQuantities(field string) bool {
	switch field {
	case "value", "averageValue", "tolerance":
		return c.inAutoscaler
	case "requests", "limits", "overhead", "allocatedResources", "sizeLimit", "divisor", "capacity", "allocatable",
		"hard", "used", "min", "max", "default", "defaultRequest", "maxLimitRequestRatio":
		return true
	}
	return false
}
