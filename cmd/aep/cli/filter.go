package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// filterFlags adds a flag for each field of the filter, but for those that the command has already.
func filterFlags(cmd *cobra.Command, filter *aep.Filter) {
	for field := range filter.Fields() {
		name, usage := strings.ReplaceAll(strings.TrimSuffix(field.Name, "_id"), "_", "-"), "choose runs: "+field.Meaning
		markFilters(cmd, name)
		if cmd.Flags().Lookup(name) != nil {
			continue
		}
		if field.Name == "status" {
			choiceFlag(cmd, &filter.Status, name, statuses, usage)
			continue
		}
		switch value := field.Value.(type) {
		case *string:
			cmd.Flags().StringVar(value, name, "", usage)
		case *[]string:
			cmd.Flags().StringArrayVar(value, name, nil, usage+"; may be repeated")
		case *bool:
			cmd.Flags().BoolVar(value, name, false, usage)
		}
	}
}

// filtersAnnotation has the names of a command's filter flags, with spaces between.
const filtersAnnotation = "filters"

// markFilters names flags that choose everything when they are left out. app.run refuses an empty value for them.
func markFilters(cmd *cobra.Command, names ...string) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[filtersAnnotation] += " " + strings.Join(names, " ")
}

func filtersOf(cmd *cobra.Command) []string {
	return strings.Fields(cmd.Annotations[filtersAnnotation])
}

var statuses = []aep.Status{aep.Running, aep.Completed, aep.Failed, aep.Stalled, aep.Waiting}
