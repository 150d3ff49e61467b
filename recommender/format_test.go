package recommender_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"hash/crc32"
	"maps"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/memory"
)

// Golden files are never rewritten: a new format version gets a new file.
const (
	goldenV1 = "testdata/records-v1.json"
	goldenV2 = "testdata/records-v2.json"
)

var newGolden = flag.String("new-golden", "", "write the current format's records to this `file`")

var (
	goldenSmall = replica(logs, class(2, 8), 1)
	goldenLarge = replica(logs, class(32, 128), 1)
	goldenGone  = replica(logs, class(2, 8), 2)
	goldenPod   = recommender.Container{Workload: recommender.Workload{Kind: "StatefulSet", Name: "db"}, Name: "main", Pod: "db-0"}
)

// observeGolden gives every field of a record something to hold.
func observeGolden(t require.TestingT, r *recommender.Recommender) {
	feed(t, r, 0, day, pods{goldenGone: steady(0.1, 100*mi)})
	for _, pod := range []struct {
		recommender.Container
		usage
	}{{goldenSmall, steady(0.1, 100*mi)}, {goldenLarge, sawtooth}, {web, steady(0.5, 300*mi)}} {
		feed(t, r, 2*day, 4*day, pods{pod.Container: pod.usage})
		feed(t, r, 5*day, 6*day+time.Hour, pods{pod.Container: pod.usage})
	}
	start := sample(6*day+time.Hour, 3, 300*mi)
	start.Uptime, start.MemoryLimit = time.Minute, 400*mi
	require.NoError(t, r.Observe(web, start))
	kill(t, r, web, 6*day, 400*mi)
	kill(t, r, goldenLarge, 6*day, 2*gi)
	require.NoError(t, r.ObserveSummary(web, recommender.Summary{From: monday, To: monday.Add(day), CPU: []recommender.WeightedValue{{Value: 0.4, Weight: 1}}}))
}

func readGolden(t require.TestingT, path string) (values map[string][]byte) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &values))
	return values
}

func storeOf(t *testing.T, values map[string][]byte) storage.Store {
	store := memory.New()
	for key, value := range values {
		results, err := store.Write(t.Context(), []storage.Change{{Key: key, Value: value}})
		require.NoError(t, err)
		require.NoError(t, results[0].Err)
	}
	return store
}

func TestVersion1RecordsOpenWhole(t *testing.T) {
	r := loaded(t, storeOf(t, readGolden(t, goldenV1)))
	assert.Len(t, r.Series(), 6)
	check := func() {
		assertSized(t, 100*mi, r.Recommend(goldenSmall).Memory)
		assertSized(t, 2, r.Recommend(goldenLarge).CPU)
		assert.Equal(t, recommender.BasisNode, r.Recommend(goldenLarge).CPU.Basis)
		assert.Equal(t, 2.5*gi, r.Recommend(goldenLarge).Memory.Target)
		assert.Equal(t, 500.0*mi, r.Recommend(web).Memory.Target)
		assert.Equal(t, 3.0, r.Recommend(web).CPU.StartupPeak)
		assert.Equal(t, 171*time.Hour+38*time.Minute, r.Recommend(logs).CPU.History)
		assert.Positive(t, r.Recommend(on(logs, class(64, 256))).CPU.Trend.Slope, "the classes have kept their sizes")
	}
	check()

	before := replicatest.Answers(r)
	observeGolden(t, r)
	check()
	assert.Equal(t, before, replicatest.Answers(r), "covered time and kills are remembered")
}

// observeGolden2 adds something for each section that format 1 had no place for.
func observeGolden2(t *testing.T, r *recommender.Recommender) {
	require.NoError(t, r.SetPolicy(goldenPod.Workload, &goldenPodPolicy))
	_, err := r.Reset(goldenPod.Workload, monday)
	require.NoError(t, err)
	for since := step; since < 6*day; since += step {
		s := sample(since, 1, 3*gi)
		s.Revision, s.MemoryRequest, s.MemoryLimit, s.Uptime, s.CPUThrottled = "v1", 4*gi, 4*gi, since, 0.5
		if since >= 3*day {
			s.Revision, s.MemoryRequest = "v2", float64(since/day-2)*gi/2
			s.Memory.Value = 0.9 * s.MemoryRequest
		}
		require.NoError(t, r.Observe(goldenPod, s))
	}
	gpu := replica(logs, class(64, 256), 1)
	gpu.Node.Family = "gpu"
	feed(t, r, 5*day, 6*day, pods{gpu: func(since time.Duration) (float64, float64) { return 1, since.Hours() * 10 * mi }})
	for run := range 4 {
		observeRun(t, r, time.Duration(run)*day, 10*time.Minute, time.Minute)
	}
}

func TestVersion2RecordsOpenWhole(t *testing.T) {
	if *newGolden != "" {
		writeGolden(t, *newGolden)
	}
	r := loaded(t, storeOf(t, readGolden(t, goldenV2)))
	require.NoError(t, r.SetPolicy(goldenPod.Workload, &goldenPodPolicy))
	assert.Len(t, r.Series(), 11)
	assert.Equal(t, 500.0*mi, r.Recommend(web).Memory.Target)
	assert.Equal(t, 3.0, r.Recommend(web).CPU.StartupPeak)
	assert.Equal(t, recommender.StatusReady, r.Recommend(report).Memory.Status)
	assert.True(t, r.Recommend(on(logs, class(64, 256))).Memory.Leaking)

	pod := r.Recommend(goldenPod)
	assert.Equal(t, recommender.BasisPod, pod.Memory.Basis)
	assert.Equal(t, 16.0*gi, pod.Memory.Ceiling)
	assert.True(t, pod.CPU.Throttled)
	assert.True(t, pod.Memory.FollowsBound)
	earlier, err := r.Ask(recommender.Query{Container: goldenPod, Revision: "v1"})
	require.NoError(t, err)
	assertSized(t, 3*gi, earlier.Memory)

	before := replicatest.Answers(r)
	observeGolden(t, r)
	observeGolden2(t, r)
	assert.Equal(t, before, replicatest.Answers(r), "covered time, kills and the reset are remembered")
}

func TestASectionOfALaterReleaseIsKeptAndWrittenBack(t *testing.T) {
	later := []byte{200, 3, 0, 0, 0, 'n', 'e', 'w'}
	store := storeOf(t, map[string][]byte{webKey: seal(webKey, append(unseal(readGolden(t, goldenV2)[webKey]), later...))})
	r := loaded(t, store)
	before := records(t, store)[webKey]
	feed(t, r, week, week+time.Hour, pods{web: steady(1, gi)})
	require.NoError(t, r.Save(t.Context()))
	after := records(t, store)[webKey]
	assert.NotEqual(t, before.Version, after.Version)
	assert.True(t, bytes.HasSuffix(unseal(after.Value), later))
}

func writeGolden(t *testing.T, path string) {
	store := memory.New()
	r := loaded(t, store)
	observeGolden(t, r)
	observeGolden2(t, r)
	r.Expire(monday.Add(6 * day))
	require.NoError(t, r.Save(t.Context()))
	values := map[string][]byte{}
	for key, record := range records(t, store) {
		values[key] = record.Value
	}
	data, err := json.MarshalIndent(values, "", "  ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(data, '\n'), 0o644))
}

// seal returns a record with the right checksum for whatever it is given.
func seal(key string, unsealed []byte) []byte {
	sum := crc32.ChecksumIEEE(slices.Concat([]byte(key), unsealed))
	return binary.LittleEndian.AppendUint32(slices.Clone(unsealed), sum)
}

func unseal(record []byte) []byte { return slices.Clone(record[:len(record)-4]) }

func loadOne(t *testing.T, key string, value []byte) (*recommender.Recommender, error) {
	r := newRecommender(t, recommender.Config{Store: storeOf(t, map[string][]byte{key: value})})
	return r, r.Load(t.Context())
}

func TestANewerRecordIsToldFromADamagedOne(t *testing.T) {
	record := readGolden(t, goldenV1)[webKey]
	newer := unseal(record)
	newer[0] = 3
	_, err := loadOne(t, webKey, seal(webKey, newer))
	assert.ErrorIs(t, err, recommender.ErrNewerRecord)

	for name, tc := range map[string]struct {
		key   string
		value []byte
	}{
		"empty":             {webKey, nil},
		"under another key": {webKey + "2", record},
		"a key of no shape": {"history/x", seal("history/x", unseal(record))},
		"bytes left over":   {webKey, seal(webKey, append(unseal(record), 0))},
	} {
		_, err := loadOne(t, tc.key, tc.value)
		assert.ErrorIs(t, err, recommender.ErrDamagedRecord, name)
	}
}

func TestAHostileLengthAnywhereAllocatesNothingLarge(t *testing.T) {
	for _, golden := range []string{goldenV1, goldenV2} {
		checkHostileLengths(t, unseal(readGolden(t, golden)[webKey]))
	}
}

func checkHostileLengths(t *testing.T, valid []byte) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	refused := 0
	for i := range valid {
		hostile := slices.Clone(valid)
		copy(hostile[i:], []byte{0xff, 0xff, 0xff, 0x7f})
		if _, err := loadOne(t, webKey, seal(webKey, hostile)); err != nil {
			refused++
		}
	}
	runtime.ReadMemStats(&after)
	assert.Greater(t, refused, len(valid)/4)
	assert.Less(t, int(after.TotalAlloc-before.TotalAlloc)/len(valid), 64<<10)
}

// Whatever loads must answer, take samples and save.
func FuzzRecord(f *testing.F) {
	for _, path := range []string{goldenV1, goldenV2} {
		golden := readGolden(f, path)
		for _, key := range slices.Sorted(maps.Keys(golden)) {
			f.Add(unseal(golden[key]))
		}
	}
	f.Fuzz(func(t *testing.T, unsealed []byte) {
		store := storeOf(t, map[string][]byte{webKey: seal(webKey, unsealed[:min(len(unsealed), 64<<10)])})
		r := newRecommender(t, recommender.Config{Store: store})
		if err := r.Load(t.Context()); err != nil {
			require.ErrorAs(t, err, new(recommender.RecordErrors))
			return
		}
		requireOrdered(t, r.Recommend(web))
		feed(t, r, 7*day, 7*day+time.Hour, pods{web: steady(1, gi)})
		requireOrdered(t, r.Recommend(web))
		require.NoError(t, r.Save(t.Context()))
	})
}

var goldenPodPolicy = policy{KeyBy: recommender.LevelPod, CPU: recommender.ResourcePolicy{FollowClock: new(true)}}
