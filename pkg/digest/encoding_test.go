package digest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/digest"
)

func FuzzDecodeRollup(f *testing.F) {
	sample := digest.Rollup{{Series: "tools", Hour: -1, Labels: digest.Labels{"a", "", "é"}}: {digest.Count: 1 << 62, 65535: -3}}
	decoded, err := digest.DecodeRollup(sample.Encode(nil))
	require.NoError(f, err)
	require.Equal(f, sample, decoded)

	f.Add(sample.Encode(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		rollup, err := digest.DecodeRollup(data)
		if err != nil || len(data) == 0 {
			return
		}
		again, err := digest.DecodeRollup(rollup.Encode(nil))
		require.NoError(t, err)
		require.Equal(t, rollup, again)
		_, err = digest.DecodeRollup(data[:len(data)-1])
		require.Error(t, err, "cut short")
	})
}
