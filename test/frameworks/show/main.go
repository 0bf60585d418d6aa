// Command show prints recordings for a person to read: the spans as a tree, then the logs and native events.
//
//	go run ./test/frameworks/show -width 200 pydantic-ai/tool-crash
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks/internal/otlpjson"
)

func main() {
	width := flag.Int("width", 120, "cut values to this many characters; 0 leaves attributes out")
	flag.Parse()
	for _, name := range flag.Args() {
		if err := show(name, printer{*width}); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func show(name string, p printer) error {
	recording, err := frameworks.Load(name)
	if err != nil {
		return err
	}
	fmt.Printf("== %s: %s %s\n", name, recording.Truth.Status, recording.Truth.Cause)
	var bodies []gjson.Result
	for _, request := range recording.Requests {
		text, err := otlpjson.Decode(request)
		if err != nil {
			return err
		}
		bodies = append(bodies, gjson.ParseBytes(text))
	}
	p.spans(bodies)
	p.logs(bodies)
	p.events(bodies)
	return nil
}
