package simulate

import "time"

// revisionScenarios are those in which evidence belongs to one revision.
func revisionScenarios() []Scenario {
	leaking := func(m Moment) Need { return Need{CPU: 0.3, Memory: (600 + 2000*m.Uptime.Hours()) * mi} }
	return []Scenario{
		scenarioOf("canary", 14*day, "One of six Guaranteed pods of 1Gi runs a leaking canary for six hours.", Workload{
			Replicas: 6, Releases: []Release{{At: 10 * day, Revision: "v2", Canaries: 1}, {At: 10*day + 6*time.Hour, Revision: "v1"}},
			Containers: one(guaranteed(0.5, gi), byRevision(level(0.3, 600*mi), leaking)),
		}),
		scenarioOf("holiday", 23*day, "A service with office hours has a release that changes nothing, and then two days off.", Workload{
			Releases:   []Release{{At: 16*day + 18*time.Hour, Revision: "v2"}},
			Containers: one(officeHours().Template, between(17*day, 19*day, officeHours().Need, level(0.1, 500*mi))),
		}),
		scenarioOf("rollback", 30*day, "Under a low risk, a release takes memory from 1000Mi to 500Mi, and is rolled back after two weeks.", Workload{
			Policy: "memory: {risk: low}", Releases: []Release{{At: 14 * day, Revision: "v2"}, {At: 28 * day, Revision: "v1"}},
			Containers: one(size{CPURequest: 0.5, MemoryRequest: 2 * gi}, byRevision(level(0.2, 1000*mi), level(0.2, 500*mi))),
		}),
	}
}
