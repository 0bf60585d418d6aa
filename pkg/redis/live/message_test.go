package live

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

func FuzzDecode(f *testing.F) {
	r := &record.Record{Header: aep.Header{ID: "e", Type: aep.TaskFailed, Time: time.UnixMicro(1)}, Tenant: "t", Received: time.UnixMicro(2), JSON: []byte("{}")}
	f.Add(encodeEvents(store.Appended{Number: 7, Records: []*record.Record{r, r}}))
	f.Add(encodeRejections([]Rejection{{"too_large", 1}, {"", 1000}}))
	f.Add([]byte{9})
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decode(record.AllTenants, data) // which must not panic
		m, err := decode("t", data)
		copied, _ := decode(record.AllTenants, encodeCopy("t", data))
		require.Equal(t, m, copied)
		if err != nil {
			return
		}
		if data[0] != kindEvents {
			require.Equal(t, data, encodeRejections(m.Rejections))
			return
		}
		again, err := decode("t", encodeEvents(m.Appended))
		require.NoError(t, err)
		require.Equal(t, m.Appended, again.Appended)
	})
}
