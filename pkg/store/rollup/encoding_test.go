package rollup_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

func FuzzDecodeRollup(f *testing.F) {
	sample := rollup.Rollup{{Series: "tools", Hour: -1, Labels: rollup.Labels{"a", "", "é"}}: {rollup.Count: 1 << 62, 65535: -3}}
	decoded, err := rollup.DecodeRollup(sample.Encode(nil))
	require.NoError(f, err)
	require.Equal(f, sample, decoded)

	f.Add(sample.Encode(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		sums, err := rollup.DecodeRollup(data)
		if err != nil || len(data) == 0 {
			return
		}
		again, err := rollup.DecodeRollup(sums.Encode(nil))
		require.NoError(t, err)
		require.Equal(t, sums, again)
		_, err = rollup.DecodeRollup(data[:len(data)-1])
		require.Error(t, err, "cut short")
	})
}
