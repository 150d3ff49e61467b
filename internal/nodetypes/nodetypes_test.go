package nodetypes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/nodetypes"
	"github.com/podfit/podfit/target/simulate"
)

func TestATableAsPeopleSaveItGivesTheSameTypes(t *testing.T) {
	want := []simulate.Node{
		{Class: "small", CPU: 3.5, SystemCPU: 0.5, Memory: 16 << 30, Pods: 58, Price: 0.192},
		{Class: "large", CPU: 16, Memory: 64 << 30},
	}
	for _, text := range []string{
		"node_class,node_cpu,node_memory,allocatable_cpu,pods,usd_per_hour,gpu,arch\nsmall,4,17179869184,3.5,58,0.192,0,amd64\nlarge,16,64Gi,,,,,\ng,4,16Gi,,,1,1,\na,4,16Gi,,,1,,arm64\n",
		"\ufeffPrices\r\n\r\nNode Class;Node CPU;Node Memory;Allocatable CPU;Pods;USD per hour\r\nsmall;4;16 GiB;3500m;58;$0,192\r\n;;;;;\r\nlarge;16;64Gi;;;\r\n",
	} {
		types, ignored, err := nodetypes.Read(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, want, nodetypes.Ordinary(types))
		assert.Empty(t, ignored)
	}
}

func TestATableThatMakesNoSenseGetsAnErrorThatNamesTheCause(t *testing.T) {
	const header = "node_class,node_cpu,node_memory,allocatable_cpu\n"
	for text, want := range map[string]string{
		"":                                "no line is a header",
		"node_class,node_cpu\n":           "lacks the column node_memory",
		header:                            "no rows",
		header + "a,4,16,\n":              "line 2: a has 16 bytes of memory",
		header + "a,four,16Gi,\n":         `line 2: node_cpu is "four"`,
		header + "a,4,NaN,\n":             `node_memory is "NaN"`,
		header + "a,4,16Gi,5\n":           "more allocatable",
		header + "a,4,16Gi,3,5\n":         "5 fields",
		header + "a,4,16Gi,\na,8,16Gi,\n": "line 3: the class a has other values",
	} {
		_, _, err := nodetypes.Read(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}
