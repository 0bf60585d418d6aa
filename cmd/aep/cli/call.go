package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

// call is a request to a route that the SDK has no method for.
type call struct {
	// method is GET unless it is set.
	method, path string
	query        url.Values
	body         any
	// admin sends the admin token in place of the API key.
	admin   bool
	options []aep.Option
}

// showReply makes a call. With --json it prints the reply whole; otherwise it decodes it for show.
func showReply[Reply any](ctx context.Context, a *app, c call, show func(Reply)) error {
	connect := a.client
	if c.admin {
		connect = a.adminClient
	}
	client, err := connect(c.options...)
	if err != nil {
		return err
	}
	// These are flags that were not given.
	maps.DeleteFunc(c.query, func(name string, _ []string) bool { return c.query.Get(name) == "" })
	raw := jsontext.Value("{}") // stays for a reply with no body
	if err := client.Do(ctx, cmp.Or(c.method, http.MethodGet), c.path, c.query, c.body, &raw); err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(raw)
	}
	var reply Reply
	if err := json.Unmarshal(raw, &reply, eventjson.AsStored); err != nil {
		return fmt.Errorf("the reply of %s: %w", c.path, err)
	}
	show(reply)
	return nil
}
