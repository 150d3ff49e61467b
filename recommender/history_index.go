package recommender

// historyIndex finds histories by name. A map keyed by the four names would do,
// but takes twice as long.
type historyIndex struct {
	seed uint64
	// byHash holds the first of the histories with each hash, chained by sameHash.
	byHash map[uint64]*history
}

func (x *historyIndex) hash(w *Workload, container string) uint64 {
	return hashName(hashName(hashName(x.seed, w.Namespace), w.Name), container)
}

func (x *historyIndex) get(w *Workload, container string) *history {
	h := x.byHash[x.hash(w, container)]
	for h != nil && (h.key.workload != *w || h.key.container != container) {
		h = h.sameHash
	}
	return h
}

func (x *historyIndex) add(h *history) {
	hash := x.hash(&h.key.workload, h.key.container)
	h.sameHash, x.byHash[hash] = x.byHash[hash], h
}

func (x *historyIndex) remove(h *history) {
	hash := x.hash(&h.key.workload, h.key.container)
	first := x.byHash[hash]
	link := &first
	for *link != h {
		link = &(*link).sameHash
	}
	if *link = h.sameHash; first == nil {
		delete(x.byHash, hash)
	} else {
		x.byHash[hash] = first
	}
}
