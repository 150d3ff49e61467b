package bolt_test

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/bolt"
)

// In each round the victim observes one more synthetic sample of every
// workload, and saves. It prints a line before and after the save.
const (
	victimVariable = "PODFIT_TEST_VICTIM_FILE"
	workloads      = 40
	roundLength    = 10 * time.Minute
)

var firstRound = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

func TestKillDuringSavesLosesNoCompletedSave(t *testing.T) {
	if path := os.Getenv(victimVariable); path != "" {
		saveUntilKilled(t, path)
	}
	const kills = 200
	path, midSave := newPath(t), 0
	unkilled, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	unkilledRounds := 0

	for range kills {
		begun, completed := killVictim(t, path)
		if begun > completed {
			midSave++
		}

		survivor, store := load(t, path)
		require.NoError(t, store.Close())
		rounds := roundsIn(survivor)
		require.GreaterOrEqual(t, rounds, completed)
		require.LessOrEqual(t, rounds, begun)
		for ; unkilledRounds < rounds; unkilledRounds++ {
			observeRound(t, unkilled, unkilledRounds+1)
		}
		require.Equal(t, unkilled.Series(), survivor.Series())
		for _, series := range unkilled.Series() {
			require.Equal(t, unkilled.Recommend(series.Container), survivor.Recommend(series.Container))
		}
	}
	t.Logf("%d of %d kills came during a save; %d saves were kept", midSave, kills, unkilledRounds)
	assert.Positive(t, midSave)
}

// killVictim returns the last rounds whose saves were begun and completed.
func killVictim(t *testing.T, path string) (begun, completed int) {
	t.Helper()
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	victim.Env = append(os.Environ(), victimVariable+"="+path)
	var complaints bytes.Buffer
	victim.Stderr = &complaints
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())

	// The first save tells how long one takes here; the kill falls within the next.
	var started time.Time
	var unexpected []string
	for lines, count := bufio.NewScanner(output), 1; lines.Scan(); count++ {
		if _, err := fmt.Sscanf(lines.Text(), "begun %d, completed %d", &begun, &completed); err != nil {
			unexpected = append(unexpected, lines.Text())
		}
		switch count {
		case 1:
			started = time.Now()
		case 3:
			time.Sleep(rand.N(time.Since(started) + time.Millisecond))
			assert.NoError(t, victim.Process.Kill())
		}
	}
	require.Error(t, victim.Wait())
	require.Empty(t, unexpected)
	require.Empty(t, complaints.String())
	return begun, completed
}

func saveUntilKilled(t *testing.T, path string) {
	t.Helper()
	r, _ := load(t, path)
	for round := roundsIn(r) + 1; ; round++ {
		observeRound(t, r, round)
		fmt.Printf("begun %d, completed %d\n", round, round-1)
		require.NoError(t, r.Save(t.Context()))
		fmt.Printf("begun %d, completed %d\n", round, round)
	}
}

func load(t *testing.T, path string) (*recommender.Recommender, *bolt.Store) {
	t.Helper()
	store := open(t, path, bolt.Options{})
	r, err := recommender.New(recommender.Config{Store: store})
	require.NoError(t, err)
	require.NoError(t, r.Load(t.Context()))
	return r, store
}

func observeRound(t *testing.T, r *recommender.Recommender, round int) {
	t.Helper()
	random := rand.New(rand.NewPCG(uint64(round), 0))
	for i := range workloads {
		name := fmt.Sprint("web-", i)
		require.NoError(t, r.Observe(
			recommender.Container{Workload: recommender.NewWorkload("shop", "apps", "Deployment", name), Name: "app", Pod: name},
			recommender.Sample{
				Time:   firstRound.Add(time.Duration(round) * roundLength),
				Window: roundLength,
				CPU:    recommender.Measured(random.ExpFloat64()),
				Memory: recommender.Measured(1e8 + 1e8*random.Float64()),
			}))
	}
}

func roundsIn(r *recommender.Recommender) int {
	series := r.Series()
	if len(series) == 0 {
		return 0
	}
	return int(series[0].LastSeen.Sub(firstRound) / roundLength)
}
