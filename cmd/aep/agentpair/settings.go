package agentpair

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair/host"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair/tools"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
)

// Flags are the settings that the command line can give. They win over the variables.
type Flags struct{ DataDir, RelayURL string }

type settings struct {
	host.Options
	reportContent bool
}

func loadSettings(flags Flags) (s settings, err error) {
	dir := cmp.Or(flags.DataDir, os.Getenv("AGENTPAIR_DATA_DIR"))
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return s, fmt.Errorf("%w; set AGENTPAIR_DATA_DIR", err)
		}
		dir = filepath.Join(home, ".agentpair")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return s, err
	}
	s.Agent = agent.Config{
		Dir: dir, RelayURL: cmp.Or(flags.RelayURL, os.Getenv("AGENTPAIR_RELAY_URL")), Preflight: agent.Preflight(os.Getenv("AGENTPAIR_PREFLIGHT")),
	}
	s.PeerContentCap, err = strconv.Atoi(cmp.Or(os.Getenv("AGENTPAIR_PEER_CONTENT_CAP_BYTES"), strconv.Itoa(tools.DefaultPeerContentCap)))
	if err != nil || s.PeerContentCap < 1 {
		return s, errors.New("AGENTPAIR_PEER_CONTENT_CAP_BYTES must be a number above 0")
	}
	if s.reportContent, err = strconv.ParseBool(cmp.Or(os.Getenv("AGENTPAIR_REPORT_CONTENT"), "false")); err != nil {
		return s, errors.New("AGENTPAIR_REPORT_CONTENT must be true or false")
	}
	return s, cmp.Or(s.Agent.Check(), host.CheckDir(dir))
}
