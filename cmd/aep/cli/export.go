package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) exportCommand() *cobra.Command {
	var filter aep.EventFilter
	var format aep.Format
	var path string
	cmd := &cobra.Command{
		Use:               "export SESSION",
		Short:             "Save a session's events as JSON or CSV, or with `bulk` whole tenants",
		Example:           "  aep export ses_1 --out ses_1.json\n  aep export ses_1 --format csv --type tool.called",
		Args:              takes("session id"),
		ValidArgsFunction: a.completeIDs(sessionID),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if format == "" && !a.json && strings.EqualFold(filepath.Ext(path), ".csv") {
				format = aep.FormatCSV
			}
			return a.export(ctx, args[0], cmp.Or(format, aep.FormatJSON), filter, path)
		}),
	}
	choiceFlag(cmd, &format, "format", []aep.Format{aep.FormatJSON, aep.FormatCSV}, "json or csv (default csv for a .csv file, otherwise json)")
	cmd.Flags().StringVar(&path, "out", "", "write to this `file` instead of standard output")
	eventFilterFlags(cmd, &filter)
	cmd.AddCommand(a.bulkExportCommand())
	return cmd
}

func (a *app) export(ctx context.Context, id string, format aep.Format, filter aep.EventFilter, path string) error {
	client, _, err := a.sessionToExport(ctx, id)
	// An unknown session exports as empty, and without a warning that could be taken for a backup.
	if errors.Is(err, aep.ErrNotFound) {
		defer a.noteNoEvents(id, aep.EventFilter{})
	} else if err != nil {
		return err
	}
	download, err := client.Export(ctx, id, format, filter)
	if err != nil {
		return err
	}
	defer download.Close()
	return a.deliver(path, download)
}

// sessionToExport returns a client that reads all of a session's acknowledged events or fails. One comes with ErrNotFound too.
func (a *app) sessionToExport(ctx context.Context, id string) (*aep.Client, aep.Session, error) {
	client, err := a.client(aep.WithCompleteReads())
	if err != nil {
		return nil, aep.Session{}, err
	}
	session, err := client.Session(ctx, id)
	if err != nil {
		return client, session, err
	}
	// The server waits for no events in a read of all tenants, as with the dashboard token.
	client, err = a.client(aep.WithCompleteReads(), aep.WithTenant(session.TenantID))
	return client, session, err
}

// deliver writes a document to a file or, if none is named, to standard output.
func (a *app) deliver(path string, document io.Reader) error {
	if path == "" || path == "-" {
		return a.out.Copy(document)
	}
	if err := saveFile(path, document); err != nil {
		return err
	}
	a.note("Wrote %s.", path)
	return nil
}

// saveFile replaces a file only once all of content has come.
func saveFile(path string, content io.Reader) error {
	write := func(file *os.File, err error) error {
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	// A rename would replace a link, a pipe or a device instead of writing to it.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return write(os.Create(path))
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".aep-*.partial")
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return &os.PathError{Op: "write", Path: path, Err: failure.Err}
	}
	defer os.Remove(partial.Name())
	if err := write(partial, err); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
