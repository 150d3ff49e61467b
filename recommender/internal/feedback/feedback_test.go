package feedback

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

const (
	gi    = 1 << 30
	hour  = timeline.Hour
	day   = timeline.Day
	start = 1000 * day
)

func TestAnEditIsAFloorIfRaisedAndACapIfLowered(t *testing.T) {
	var seen Templates
	seen.Note(start, Size{2, 4}, hour)
	for edited, want := range map[Size]Change{
		{2, 4}: {},
		{3, 4}: {New: true, Unseen: true, Floor: 3},
		{1, 4}: {New: true, Unseen: true, Cap: 1},
		{2, 8}: {New: true, Unseen: true, Floor: 2},
		{2, 0}: {New: true, Unseen: true, Floor: 2},
		{2, 3}: {New: true, Unseen: true, Cap: 3},
		{3, 3}: {New: true, Unseen: true, Floor: 3, Cap: 3},
	} {
		assert.Equal(t, want, seen.Change(edited), "%v", edited)
	}
}

func TestASecondEditWithinTheWeekKeepsTheFloorOfTheFirst(t *testing.T) {
	var seen Templates
	for n, request := range []float64{1, 8, 7, 6, 5, 4} {
		assert.True(t, seen.Note(start+timeline.Instant(n)*day, Size{Request: request}, hour))
	}
	assert.Len(t, seen, MaxTemplates)
	assert.Equal(t, Change{New: true, Floor: 4, Cap: 4}, seen.Change(Size{Request: 4}))
}

func TestOnlyTimeThatIsVouchedForEndsATemplatesWeek(t *testing.T) {
	for vouched, isNew := range map[timeline.Instant]bool{0: true, hour / 2: true, hour: false} {
		var seen Templates
		seen.Note(start, Size{Request: 1}, vouched)
		for at := start + hour; at < start+8*day; at += hour {
			seen.Note(at, Size{Request: 2}, vouched)
		}
		assert.Equal(t, isNew, seen.Change(Size{Request: 2}).New)
	}
}

func TestABackfilledTemplateIsNotTheLatest(t *testing.T) {
	var seen Templates
	seen.Note(start, Size{Request: 2}, hour)
	assert.False(t, seen.Note(start-day, Size{Request: 1}, hour))
	latest, _ := seen.Latest()
	assert.Equal(t, Change{New: true, Floor: 2}, seen.Change(latest))
}

func TestAFailureThatIsReportedAgainBeginsNoEpisode(t *testing.T) {
	var s Setback
	assert.True(t, s.Note(start+365*day, AfterFailure))
	timeline.Correction{After: start + day, Now: start}.Apply(&s.Since)
	for _, at := range []timeline.Instant{start + 365*day, start - day, start + 6*day} {
		assert.False(t, s.Note(at, AfterFailure))
	}
	assert.False(t, s.Active(start+7*day, AfterFailure))
}

func TestASetbackDoublesUntilALongCalmForgivesIt(t *testing.T) {
	var s Setback
	for _, episode := range []struct{ at, lasts timeline.Instant }{{0, 4}, {24, 8}, {48, 16}, {1000, 4}} {
		at, lasts := start+episode.at*timeline.Hour, episode.lasts*timeline.Hour
		assert.True(t, s.Note(at, AfterStarvation))
		assert.True(t, s.Active(at+lasts-1, AfterStarvation))
		assert.False(t, s.Active(at+lasts, AfterStarvation))
	}
}

func TestAKillCountsForItsOwnTemplateAndItsStepOutlastsItsRequest(t *testing.T) {
	kills := Kills{{At: start, Bytes: 5 * gi, Template: 4 * gi}}
	floor := func(age timeline.Instant, template, rarePeak float64) Floor {
		return kills.Floor(&Subject{Now: start + age, Peak: 2 * gi, RarePeak: rarePeak, Template: template, Releases: &Releases{}})
	}
	assert.Equal(t, Floor{5 * gi, 5 * gi, 5 * gi}, floor(day, 4*gi, 0))
	assert.Zero(t, floor(day, 3*gi, 0))
	assert.Equal(t, Floor{Step: 5 * gi}, floor(90*day, 4*gi, 0))
	assert.Zero(t, floor(200*day, 4*gi, 0))
	assert.Equal(t, Floor{Step: 5 * gi}, floor(200*day, 4*gi, 4.5*gi))
}

func TestTooManyKillsLoseNeitherTheHighestNorTheLatest(t *testing.T) {
	var kills Kills
	for n := range 10 {
		kills.Add(Kill{At: start + timeline.Instant(n)*hour, Bytes: float64(20-n) * gi, Revision: RevisionID(n)})
	}
	assert.Len(t, kills, MaxKills)
	assert.Equal(t, 20.0*gi, kills[0].Bytes)
	assert.Equal(t, start+9*hour, kills[MaxKills-1].At)
}

func TestEvidenceCountsForLaterRevisionsUnlessItsOwnIsWithdrawn(t *testing.T) {
	const stable, canary, next = 1, 2, 3
	var r Releases
	r.Note(start, stable)
	r.Note(start+hour, canary)
	assert.True(t, r.Informs(stable, canary))
	assert.True(t, r.Informs(canary, next))
	assert.False(t, r.Informs(canary, stable))

	for at := start + hour; at <= start+4*hour; at += hour {
		r.Note(at, stable)
	}
	assert.EqualValues(t, stable, r.Current())
	assert.False(t, r.Informs(canary, next))
	assert.True(t, r.Informs(canary, canary))
	assert.True(t, r.Informs(stable, canary))
}

func TestUsageFollowsItsBoundOnlyIfItChangesWithIt(t *testing.T) {
	for name, tc := range map[string]struct {
		bound, usage float32
		after        timeline.Instant
		follows      bool
	}{
		"up with it":             {125, 100, 0, true},
		"unchanged":              {125, 80, 0, false},
		"further than it":        {125, 115, 0, false},
		"up, but days later":     {125, 100, 3 * day, false},
		"down for a night":       {50, 40, day / 2, false},
		"down for the whole day": {50, 40, day, true},
	} {
		var f Fill
		f.Change(start, 100, 0)
		f.Note(start, 80, 100)
		f.Change(start+day, tc.bound, 80)
		assert.Equal(t, tc.follows, f.Note(start+day+tc.after, tc.usage, tc.bound) > 0, name)
	}
}

func TestAClimbTakesSixteenHoursAndOutlivesARestart(t *testing.T) {
	var c Climb
	climbing := func(from, to int, uptime timeline.Instant) (is bool) {
		for n := from; n < to; n++ {
			is = c.Note(start+timeline.Instant(n)*hour, uptime+timeline.Instant(n-from)*hour, float32(100+n-from))
		}
		return is
	}
	assert.False(t, climbing(0, 16, day))
	assert.True(t, climbing(16, 24, timeline.Minute))
	assert.False(t, c.Endless())
}

func TestAStartThatMayFailReplacesNone(t *testing.T) {
	var s Starts
	s.Note(1, 900)
	for day := range int32(5) {
		s.Raise(2+day, 50)
	}
	assert.Equal(t, 900.0, s.Peak())
	for day := range int32(3) {
		s.Note(10+day, 50)
	}
	assert.Equal(t, 50.0, s.Peak())
}
