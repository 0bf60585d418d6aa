package rollup_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

func decode(data []byte) (rollup.Rollup, error) {
	sums := rollup.Rollup{}
	return sums, sums.AddEncoded(data, 1)
}

func FuzzDecodeRollup(f *testing.F) {
	sample := rollup.Rollup{{Series: "tools", Hour: -1, Labels: rollup.Labels{"a", "", "é", "a", "tokens"}}: {rollup.Count: 1 << 62, 1 << 50: -3}}
	for _, scope := range []rollup.Scope{rollup.ScopeOf("prod", ""), rollup.ScopeOf("", "1.5"), rollup.ScopeOf("prod", "1.5")} {
		sample.Of(rollup.Cell{Series: "tools", Scope: scope})[rollup.Count]++
		sample.Of(rollup.Cell{Series: "tokens", Scope: scope})[rollup.Count]++
	}
	decoded, err := decode(sample.Encode(nil))
	require.NoError(f, err)
	require.Equal(f, sample, decoded)

	f.Add(sample.Encode(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		sums, err := decode(data)
		if err != nil || len(data) == 0 {
			return
		}
		again, err := decode(sums.Encode(nil))
		require.NoError(t, err)
		require.Equal(t, sums, again)
		_, err = decode(data[:len(data)-1])
		require.Error(t, err, "cut short")
	})
}
