package promtest

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/podfit/podfit/internal/testenv"
)

// StartVictoriaMetrics is Start for that server. Each series ends with a
// staleness marker, as one that was scraped does.
func StartVictoriaMetrics(tb testing.TB, series []Series, flags ...string) string {
	tb.Helper()
	program := testenv.Program(tb, "victoria-metrics", "VictoriaMetrics (Debian: apt-get install victoria-metrics)")
	url := serve(tb, program, "/health", "-httpListenAddr=", append([]string{
		"-storageDataPath=" + tb.TempDir(), "-retentionPeriod=50y", "-memory.allowedBytes=128MiB",
	}, flags...))
	var request []byte
	for _, s := range series {
		request = appendMessage(request, 1, s.remoteWrite())
	}
	post(tb, url+"/api/v1/write", snappyLiteral(request))
	post(tb, url+"/internal/force_flush", nil)
	return url
}

// staleNaN is the bits of a staleness marker, which no text format can carry.
const staleNaN = 0x7ff0000000000002

// remoteWrite returns the series as the remote write protocol's TimeSeries.
func (s Series) remoteWrite() (message []byte) {
	for name, value := range s.Labels.With(Labels{"__name__": s.Name}) {
		message = appendMessage(message, 1, appendMessage(appendMessage(nil, 1, []byte(name)), 2, []byte(value)))
	}
	var total float64
	for ; !s.From.After(s.To); s.From = s.From.Add(s.Every) {
		message = appendSample(message, s.From, math.Float64bits(s.next(&total)))
	}
	return appendSample(message, s.From, staleNaN)
}

func appendSample(to []byte, at time.Time, bits uint64) []byte {
	sample := protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), bits)
	sample = protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(at.UnixMilli()))
	return appendMessage(to, 2, sample)
}

func appendMessage(to []byte, field protowire.Number, message []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(to, field, protowire.BytesType), message)
}

// snappyLiteral frames data as a Snappy block, without compressing it.
func snappyLiteral(data []byte) []byte {
	const literalWithFourByteLength = 63 << 2
	block := append(binary.AppendUvarint(nil, uint64(len(data))), literalWithFourByteLength)
	return append(binary.LittleEndian.AppendUint32(block, uint32(len(data)-1)), data...)
}

func post(tb testing.TB, url string, body []byte) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodPost, url, bytes.NewReader(body))
	require.NoError(tb, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(tb, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(tb, err)
	require.Less(tb, response.StatusCode, http.StatusMultipleChoices, "%s", reply)
}
