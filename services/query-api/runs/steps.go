package runs

import "github.com/aep-pipeline/aep-pipeline/pkg/httpapi"

func (routes) registerSteps(*httpapi.Router) {}
