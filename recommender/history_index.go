package recommender

// historyIndex finds histories by name. A map keyed by the four names would do,
// but takes twice as long.
type historyIndex struct {
	seed uint64
	// byHash holds the first of the histories with each hash, chained by sameHash.
	byHash map[uint64]*history
}

func (x *historyIndex) hash(w *Workload, container string) uint64 {
	// Three hashes that do not wait for each other are quicker than a chain.
	return hashName(x.seed, w.Namespace) ^ hashName(^x.seed, w.Name) ^ hashName(x.seed>>1, container)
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
