package export

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// The field numbers of TensorBoard's event.proto and summary.proto.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary = 1, 2, 3, 5
	summaryValue                                             = 1
	valueTag, valueSimple                                    = 1, 2
)

// An event is framed by its length and that length's checksum before it, and its own checksum after.
const frameHead, frameTail = 12, 4

// curves are the statistics to plot, where a run has them, and their tags.
var curves = [][2]string{
	{"lp", "log_posterior"},
	{"loglike", "log_likelihood"},
	{"acceptance_rate", "acceptance"},
	{"energy", "hamiltonian"},
	{"potential_energy", "potential_energy"},
	{"step_size", "step_size"},
	{"tree_depth", "tree_depth"},
	{"diverging", "diverging"},
}

// eventWriter turns rows into events.
type eventWriter struct {
	record  store.Record
	columns framework.Columns
	tags    []string // of the columns
	// thin is the number of iterations from one row to the next.
	thin int
	out  *bufio.Writer

	summary, event []byte
}

func newEventWriter(record store.Record, step int) *eventWriter {
	e := &eventWriter{record: record, thin: max(record.Thin, 1) * step}
	for _, curve := range curves {
		if c, ok := record.Columns().Find(framework.GroupStats, curve[0]); ok {
			e.columns, e.tags = append(e.columns, c), append(e.tags, curve[1])
		}
	}
	return e
}

// writeRow writes the event for the values of e.columns. Its step is the iteration that made them.
func (e *eventWriter) writeRow(phase store.Phase, row int, values []float64) error {
	e.summary = e.summary[:0]
	for i, tag := range e.tags {
		e.addValue(tag, values[i])
		if tag == "potential_energy" && i > 0 && e.tags[i-1] == "hamiltonian" {
			e.addValue("kinetic_energy", values[i-1]-values[i])
		}
	}
	step := row * e.thin
	if phase == store.Kept {
		step += e.record.Plan.Warmup
	}
	return e.write(step, eventSummary, e.summary)
}

func (e *eventWriter) addValue(tag string, v float64) {
	value := protowire.AppendString(protowire.AppendTag(e.event[:0], valueTag, protowire.BytesType), tag)
	e.event = protowire.AppendFixed32(protowire.AppendTag(value, valueSimple, protowire.Fixed32Type), math.Float32bits(float32(v)))
	e.summary = protowire.AppendBytes(protowire.AppendTag(e.summary, summaryValue, protowire.BytesType), e.event)
}

// write frames an event with one field besides its time and step.
func (e *eventWriter) write(step int, field protowire.Number, content []byte) error {
	now := math.Float64bits(float64(time.Now().UnixMicro()) / 1e6)
	event := protowire.AppendFixed64(protowire.AppendTag(e.event[:0], eventWallTime, protowire.Fixed64Type), now)
	event = protowire.AppendVarint(protowire.AppendTag(event, eventStep, protowire.VarintType), uint64(step))
	e.event = protowire.AppendBytes(protowire.AppendTag(event, field, protowire.BytesType), content)
	frame := binary.LittleEndian.AppendUint64(e.out.AvailableBuffer(), uint64(len(e.event)))
	frame = binary.LittleEndian.AppendUint32(frame, maskedChecksum(frame))
	_, err := e.out.Write(binary.LittleEndian.AppendUint32(append(frame, e.event...), maskedChecksum(e.event)))
	return err
}

// writeStored writes a series' file, but for its first few events: the header, the warm-up, the draws.
func (e *eventWriter) writeStored(ctx context.Context, out *bufio.Writer, run *store.Run, series, skipped int) (err error) {
	e.out = out
	if skipped == 0 {
		err = e.write(0, eventFileVersion, []byte("brain.Event:2"))
	}
	first := max(skipped-1, 0)
	for _, phase := range []store.Phase{store.Warmup, store.Kept} {
		write := func(row int, values []float64) error { return e.writeRow(phase, row, values) }
		err = cmp.Or(err, eachRow(ctx, run, phase, series, first, e.columns, write))
		first = max(first-run.Rows(phase), 0)
	}
	return err
}

// maskedChecksum is the TFRecord format's: CRC-32C, rotated right by 15 bits, plus a constant.
func maskedChecksum(data []byte) uint32 {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return (sum>>15 | sum<<17) + 0xa282ead8
}

// wholeEvents counts the sound events, up to most, at the start of a file, and returns their length too.
func wholeEvents(file io.Reader, most int) (count int, length int64) {
	for in := bufio.NewReader(file); count < most; count++ {
		head, err := in.Peek(frameHead)
		if err != nil {
			break
		}
		end := frameHead + int(binary.LittleEndian.Uint16(head))
		frame, err := in.Peek(end + frameTail)
		if err != nil || binary.LittleEndian.Uint32(frame[end:]) != maskedChecksum(frame[frameHead:end]) {
			break
		}
		n, _ := in.Discard(len(frame)) // they are in the buffer
		length += int64(n)
	}
	return count, length
}
