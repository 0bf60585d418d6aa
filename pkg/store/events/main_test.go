package events_test

import (
	"testing"

	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
)

func TestMain(m *testing.M) { embeddedtest.Main(m) }
