package histogram_test

import (
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/histogram"
)

func Example() {
	h, err := histogram.New(0.01, 24*time.Hour)
	if err != nil {
		log.Fatal(err)
	}
	monday := time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)
	for _, sample := range []struct {
		cores float64
		at    time.Time
	}{{4, monday}, {0.5, monday.AddDate(0, 0, 4)}} {
		if err := h.Add(sample.cores, 1, sample.at); err != nil {
			log.Fatal(err)
		}
	}
	// Monday's sample now has a sixteenth of the weight of Friday's.
	p90, _ := h.Quantile(0.90)
	p99, _ := h.Quantile(0.99)
	fmt.Printf("%.1f %.1f\n", p90, p99)
	// Output: 0.5 4.0
}
