package accuracy

// StandardTrace is one of the traces that the published figures come from.
type StandardTrace struct {
	File string
	// Source is the credit that goes with every figure from it.
	Source    string
	Synthetic bool
}

// StandardTraces lists the files of the data folder.
func StandardTraces() []StandardTrace {
	const smaug = `Operate First's cluster "smaug", exported in sirandreww/operate_first_prometheus_data, MIT`
	return []StandardTrace{
		{File: "vms.csv.gz", Source: `Grid Workloads Archive, GWA-T-12 "Rnd", provided by Bitbrains IT Services Inc. (Shen, van Beek and Iosup, CCGrid 2015)`},
		{File: "containers.csv.gz", Source: "demo inputs of kruize/kruize-demos, Apache-2.0"},
		{File: "fleet.csv.gz", Source: "synthetic, generated for podfit", Synthetic: true},
		{File: "openshift-daemons.csv.gz", Source: smaug},
		{File: "openshift-apps.csv.gz", Source: smaug},
		{File: "azure.csv.gz", Source: `Azure Public Dataset V1, from Microsoft (Cortez and others, "Resource Central", SOSP 2017), through carlonlv/DataCenterSim`},
		{File: "crane.csv.gz", Source: "test data of gocrane/crane, Apache-2.0"},
		{File: "builds.csv.gz", Source: "by its columns a part of SAP/task-execution-data-set, Apache-2.0, through Zmart64/SAPResourceOptimizer"},
	}
}
