package replay

// tally is the sums behind one [Figures].
type tally struct {
	requested, used      float64
	short                float64 // the usage that lay above the request
	samples, samplesOver int64
	days, daysOver       int64
	changes              int64
}

func (t *tally) add(other *tally) {
	t.requested += other.requested
	t.used += other.used
	t.short += other.short
	t.samples += other.samples
	t.samplesOver += other.samplesOver
	t.days += other.days
	t.daysOver += other.daysOver
	t.changes += other.changes
}

func (t *tally) addSample(usage, request float64) {
	t.requested += request
	t.used += usage
	t.samples++
	if usage > request {
		t.samplesOver++
		t.short += usage - request
	}
}

// figures returns the tally's figures, with Over as a share of samples.
func (t *tally) figures() Figures {
	return Figures{
		Samples:  t.samples,
		Reserved: ratio(t.requested, t.used),
		Over:     ratio(t.samplesOver, t.samples),
		Short:    ratio(t.short, t.used),
		Changes:  ratio(t.changes, t.days),
	}
}

// workload is what a replay keeps for one workload.
type workload struct {
	firstHour         int64
	cpu, memory, cold tally
}

func (w *workload) score() Score {
	score := Score{CPU: w.cpu.figures(), Memory: w.memory.figures(), Cold: w.cold.figures()}
	score.Memory.Over = ratio(w.memory.daysOver, w.memory.days)
	return score
}

func ratio[T int64 | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
