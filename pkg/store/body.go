package store

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/packing"
)

// eventJSON is what to scan events.body into. It is empty for NULL, and its
// memory is used again for the next row.
type eventJSON []byte

func (j *eventJSON) ScanBytes(packed []byte) (err error) {
	*j, err = packing.Unpack((*j)[:0], packed)
	return err
}

// header reads the event as ingest did. A rule that has become stricter since
// then leaves the other fields good.
func (j eventJSON) header() aep.Header {
	parsed, _ := aep.Parse(j)
	return parsed.Header
}
