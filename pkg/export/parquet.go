package export

import (
	"io"
	"reflect"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// rowGroupBytes of events bound the memory: a row group is held until it is whole.
const rowGroupBytes = 16 << 20

var parquetCodecs = map[string]compress.Codec{"gzip": &parquet.Gzip, "brotli": &parquet.Brotli, "none": &parquet.Uncompressed}

// parquetSchema goes through a struct because a parquet.Group would sort the columns by name.
func parquetSchema() *parquet.Schema {
	fields := make([]reflect.StructField, len(columns))
	for i, name := range columns {
		fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: reflect.TypeFor[string](), Tag: reflect.StructTag(`parquet:"` + name + `,optional"`)}
	}
	return parquet.NewSchema("event", parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface()))
}

type parquetFile struct {
	out    *parquet.GenericWriter[any]
	row    row
	values parquet.Row
	held   int
}

func newParquet(w io.Writer, compression string) *parquetFile {
	options := []parquet.WriterOption{
		parquetSchema(), parquet.Compression(parquetCodecs[compression]), parquet.KeyValueMetadata("aep.archive.version", Version),
	}
	// Statistics hold whole values, uncompressed, and these can be large.
	for _, name := range []string{"subject", "labels", "extensions", "signature", "payload", "event"} {
		options = append(options, parquet.SkipPageBounds(name), parquet.SkipPageStatistics(name))
	}
	return &parquetFile{out: parquet.NewGenericWriter[any](w, options...)}
}

func (p *parquetFile) add(event []byte) error {
	if err := p.row.read(event); err != nil {
		return err
	}
	p.values = p.values[:0]
	for i, cell := range p.row.cells {
		value := parquet.NullValue().Level(0, 0, i)
		if cell != nil {
			value = parquet.ByteArrayValue(cell).Level(0, 1, i)
		}
		p.values = append(p.values, value)
	}
	if _, err := p.out.WriteRows([]parquet.Row{p.values}); err != nil {
		return err
	}
	p.held += len(event)
	if p.held < rowGroupBytes {
		return nil
	}
	p.held = 0
	return p.out.Flush()
}

func (p *parquetFile) finish() error { return p.out.Close() }
