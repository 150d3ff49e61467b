package history

import "github.com/podfit/podfit/recommender/internal/estimate"

// inherit readies a young level for a recurring load that an older one has seen.
func (l *Level) inherit(res estimate.Resource) {
	var donor *estimate.Track
	switch own := &l.Tracks[res]; {
	case l.Parent == nil || !own.Young():
	case l.Depth == ClassDepth:
		donor = l.oldestOtherClass(res)
	default:
		donor = &l.Parent.Tracks[res]
	}
	l.Tracks[res].Inherit(donor, l.Depth == NodeDepth)
}

// oldestOtherClass returns the oldest that is in use, or nil. The workload would not
// do as a donor, since its figures move with its mix of classes.
func (l *Level) oldestOtherClass(res estimate.Resource) (oldest *estimate.Track) {
	for class := range l.History.someClasses() {
		t := &class.Tracks[res]
		if class != l && t.Live.Period >= l.Tracks[res].Live.Period && (oldest == nil || t.Periods > oldest.Periods) {
			oldest = t
		}
	}
	return oldest
}
