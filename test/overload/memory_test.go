//go:build overload && linux

package overload

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/sys/unix"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

type peak struct {
	bytes uint64
	test  string
}

var (
	// limits has each role's memory limit, in bytes.
	limits       map[rig.Role]uint64
	highestPeaks = map[rig.Role]peak{}
)

// readLimits gives `aep dev` the limit of the largest pod, though it holds every role, Kafka and Redis.
func readLimits(valuesFile string) (map[rig.Role]uint64, error) {
	text, err := os.ReadFile(valuesFile)
	if err != nil {
		return nil, err
	}
	var values map[string]yaml.Node
	if err := yaml.Unmarshal(text, &values); err != nil {
		return nil, err
	}
	found := map[rig.Role]uint64{}
	for role, name := range map[rig.Role]string{rig.RoleIngest: "ingestApi", rig.RoleConsumer: "consumer", rig.RoleQuery: "queryApi"} {
		var settings struct {
			Resources struct{ Limits struct{ Memory string } }
		}
		section := values[name]
		if err := section.Decode(&settings); err != nil {
			return nil, err
		}
		found[role], err = humanize.ParseBytes(settings.Resources.Limits.Memory)
		if err != nil {
			return nil, fmt.Errorf("%s.resources.limits.memory of %s: %w", name, valuesFile, err)
		}
		found[rig.RoleDev] = max(found[rig.RoleDev], found[role])
	}
	return found, nil
}

// softLimit is the setting that the server would work out from its container's limit.
func softLimit(role rig.Role) string { return fmt.Sprint("GOMEMLIMIT=", limits[role]*9/10) }

// holdToLimit caps a process's addresses for data at a multiple of its limit, and fails the test if its resident
// size has ever reached the limit itself.
func holdToLimit(t *testing.T, process *rig.Process, multiple uint64) {
	limit := limits[process.Role]
	require.NoError(t, unix.Prlimit(process.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: multiple * limit, Max: multiple * limit}, nil))
	t.Cleanup(func() {
		status := memoryOf(t, process)
		t.Logf("%s: at most %d MiB resident, and %d MiB of addresses for data", process.Role, status.VmHWM>>20, status.VmData>>20)
		assert.Less(t, status.VmHWM, limit, "%s passed its limit", process)
		if status.VmHWM > highestPeaks[process.Role].bytes {
			highestPeaks[process.Role] = peak{status.VmHWM, t.Name()}
		}
	})
}

func memoryOf(t *testing.T, process *rig.Process) procfs.ProcStatus {
	proc, err := procfs.NewProc(process.PID())
	require.NoError(t, err, "%s has died", process)
	status, err := proc.NewStatus()
	require.NoError(t, err)
	return status
}

// limitGrowth fails the test if, from now on, any process's peak rises by that many bytes.
func (p pipeline) limitGrowth(bytes uint64) {
	for _, process := range p.processes {
		before := memoryOf(p.T, process).VmHWM
		p.Cleanup(func() { assert.Less(p, memoryOf(p.T, process).VmHWM, before+bytes, "%s grew too much", process) })
	}
}

func printHighestPeaks() {
	for _, role := range slices.Sorted(maps.Keys(highestPeaks)) {
		highest := highestPeaks[role]
		fmt.Printf("%s: at most %d of %d MiB resident, in %s\n", role, highest.bytes>>20, limits[role]>>20, highest.test)
	}
}
